#include "foldwise/audit/case.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "foldwise/design/confound_terms.hpp"
#include "foldwise/linalg/factorizations.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/random.hpp"
#include "foldwise/solvers/basis.hpp"

namespace foldwise {
namespace {

Matrix without_constant(const Matrix& basis) { return basis.rightCols(basis.cols() - 1); }

Scored run_job(const Job& job, HeldOut* held_out) {
  const ChunkResult result = run_all_chunks(job);
  if (held_out != nullptr) {
    *held_out = held_out_outputs(job.plan, result.folds);
  }
  const Metric metric = job.plan.metrics[0];
  return {.metric = metric,
          .score = result.scores[0](0, 0),
          .chance = chance_of(metric, result.folds, job.plan.study.n_classes()).score,
          .null = result.scores[0].col(0).tail(job.plan.relabelings.count)};
}

}  // namespace

Sketch sketch_features(const Job& job) {
  constexpr Index kMostExactRows = 1000;
  constexpr Index kColumns = 256;
  const Plan& plan = job.plan;
  const Index n = plan.study.n_rows();
  const Index p = std::ssize(plan.columns);
  const RowFit fit{.rows = plan.rows, .n_train = n, .basis = constant_basis(n, n)};
  const ResidualFeatures features(job.features, fit, plan.columns, true);
  const Matrix target =
      extend_basis(fit.basis, plan.study.target_columns().leftCols(1), n).rightCols(1);
  const bool exact = n <= kMostExactRows;

  Sketch sketch;
  sketch.is_spectral = exact && p >= n - 1;
  sketch.factor = Matrix::Zero(n, sketch.is_spectral ? 0 : std::min(p, exact ? p : kColumns));
  sketch.correlations.resize(p);
  sketch.amplitudes = Matrix::Zero(n, 2);
  RowVector lengths = RowVector::Zero(2);
  Random random(plan.seed, Stream::checks);
  features.for_each_block([&](Index first, MatrixView block, const Scaling& scaling) {
    sketch.correlations.segment(first, block.cols()) =
        cross_product(target, block) / std::sqrt(real(n));
    Matrix directions(2, block.cols());
    directions << scaling.factors, scaling.centers.cwiseProduct(scaling.factors);
    sketch.amplitudes += row_products(block, directions);
    lengths += directions.rowwise().squaredNorm();
    RowVector signs(block.cols());
    std::ranges::generate(
        signs, [&] { return p == sketch.factor.cols() || random.below(2) == 0 ? 1 : -1; });
    for (Index i = 0; sketch.factor.cols() > 0 && i < n; ++i) {
      for (Index j = 0; j < block.cols(); ++j) {
        sketch.factor(i, (first + j) % sketch.factor.cols()) += signs(j) * block(i, j);
      }
    }
  });
  // A mean that is no larger than the effect is that effect, and no baseline to gain on.
  const bool has_baseline = lengths(1) > 16 * sketch.correlations.squaredNorm() + 0.1 * real(p);
  sketch.amplitudes.conservativeResize(Eigen::NoChange, has_baseline ? 2 : 1);
  scale_columns(sketch.amplitudes, lengths.cwiseSqrt().cwiseInverse());
  if (sketch.is_spectral) {
    const Spectrum spectrum = positive_spectrum(features.gram(false).products);
    sketch.factor = spectrum.vectors * spectrum.values.cwiseSqrt().asDiagonal();
  }
  return sketch;
}

Plan Case::given(Confounds confounds, Index n_relabelings) const {
  Plan changed = plan();
  changed.metrics.resize(1);
  changed.study.confounds = std::move(confounds);
  changed.study.confounds.values.conservativeResize(study().n_rows(), Eigen::NoChange);
  changed.preprocessing.regress_target &= !changed.study.confounds.empty();
  changed.relabelings =
      make_relabelings(changed.study, changed.folds, changed.serial, n_relabelings, changed.seed);
  return changed;
}

Scored Case::run(const Plan& changed, HeldOut* held_out) const {
  return run_job({changed, job.features, job.model, false, 0}, held_out);
}

Scored Case::run_on(const Matrix& features, Plan changed, bool stand_in) const {
  changed.rows = index_range(features.rows());
  if (!stand_in) {
    changed.columns = index_range(features.cols());
    changed.neighborhoods = {changed.columns};
  }
  const Features source(FeatureView::of(features));
  return run_job({changed, source, stand_in ? job.model : plain_model, false, 0}, nullptr);
}

Confounds joined(Confounds first, const Confounds& second) {
  first.values = side_by_side(first.values, second.values);
  first.kinds.insert(first.kinds.end(), second.kinds.begin(), second.kinds.end());
  first.names.insert(first.names.end(), second.names.begin(), second.names.end());
  return first;
}

Confounds one_of(const Confounds& confounds, Index k) {
  return {confounds.values.col(k), {confounds.kinds[k]}, {confounds.names[k]}};
}

Matrix basis_of(const Confounds& confounds, Index n_rows, bool splines) {
  if (confounds.empty()) {
    return constant_basis(n_rows, n_rows);
  }
  return fit_confounds(index_range(n_rows), n_rows, confounds,
                       splines ? ConfoundModel::spline : ConfoundModel::linear)
      .fit.basis;
}

Matrix terms_of(const Confounds& confounds, Index n_rows, bool splines) {
  return without_constant(basis_of(confounds, n_rows, splines));
}

Matrix target_basis(const Study& study) {
  const Index n = study.n_rows();
  return without_constant(extend_basis(constant_basis(n, n), study.target_columns(), n));
}

Bases::Bases(const Study& study)
    : constant(constant_basis(study.n_rows(), study.n_rows())),
      targets(target_basis(study)),
      declared(basis_of(study.confounds, study.n_rows(), true)),
      declared_and_targets(extend_basis(declared, study.target_columns(), study.n_rows())) {}

Indices level_codes(const Confounds& column) {
  std::map<double, Index> known;
  Indices codes;
  for (const double value : column.values.col(0)) {
    codes.push_back(known.try_emplace(value, std::ssize(known)).first->second);
  }
  return codes;
}

std::string with_confound(const Study& study, const std::string& name) {
  std::string list;
  for (const std::string& declared : study.confounds.names) {
    list += sentence(std::quoted(declared), ", ");
  }
  return sentence("confounds=[", list, std::quoted(name), "]");
}

}  // namespace foldwise
