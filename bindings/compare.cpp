#include "foldwise/analysis/compare.hpp"

#include "bindings.hpp"
#include "foldwise/analysis/explain.hpp"
#include "foldwise/design/folds.hpp"
#include "foldwise/inference/distributions.hpp"

namespace foldwise::python {
namespace {

/// The observed data come last among `arrays`.
Comparison compare_arrays(const std::vector<FeatureArray>& arrays,
                          const std::vector<std::string>& names, const IndexArray& folds,
                          const IndexArray& trials, Index n_conditions,
                          const CompareOptions& options, int n_threads, nb::handle describe,
                          nb::handle progress) {
  Predictions predictions{
      {},          names, view_of(arrays.back(), describe), to_indices(folds), to_indices(trials),
      n_conditions};
  for (Index k = 0; k + 1 < std::ssize(arrays); ++k) {
    predictions.models.push_back(view_of(arrays[k], describe));
  }
  const nb::gil_scoped_release unlock;
  return compare(predictions, options, execution_for(n_threads, progress));
}

Explanation explain_outputs(const IndexArray& classes, const IndexArray& groups,
                            const Matrix& measured, const Matrix& predicted, double p_value,
                            const ExplainOptions& options, int n_threads, nb::handle progress) {
  const nb::gil_scoped_release unlock;
  return explain_decoding({to_indices(classes), to_indices(groups), measured, predicted, p_value},
                          options, execution_for(n_threads, progress));
}

void bind_explain(nb::module_& module) {
  nb::enum_<ExplainVerdict>(module, "Verdict")
      .value("not_decodable", ExplainVerdict::not_decodable)
      .value("explained", ExplainVerdict::explained)
      .value("unexplained", ExplainVerdict::unexplained)
      .value("inconclusive", ExplainVerdict::inconclusive);
  nb::class_<ExplainOptions>(module, "ExplainOptions")
      .def(nb::init<PidMeasure, Index, double, std::uint64_t>());
  nb::class_<Explanation>(module, "Explanation")
      .def_ro("estimate", &Explanation::estimate)
      .def_ro("standard_error", &Explanation::standard_error)
      .def_ro("chance", &Explanation::chance)
      .def_ro("verdict", &Explanation::verdict)
      .def_ro("n_blocks", &Explanation::n_blocks)
      .def_ro("findings", &Explanation::findings);
  module.def("explain_decoding", explain_outputs, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace

void bind_compare(nb::module_& module) {
  nb::class_<ModelPair>(module, "ModelPair").def(nb::init<Index, Index, Index>());
  nb::class_<PairOptions>(module, "PairOptions").def(nb::init<PidMeasure, bool>());
  nb::class_<CompareOptions>(module, "CompareOptions")
      .def(nb::init<>())
      .def_rw("pairs", &CompareOptions::pairs)
      .def_rw("pair", &CompareOptions::pair)
      .def_rw("copula", &CompareOptions::copula)
      .def_rw("cross_validated", &CompareOptions::cross_validated)
      .def_rw("n_blocks", &CompareOptions::n_blocks)
      .def_rw("n_permutations", &CompareOptions::n_permutations)
      .def_rw("seed", &CompareOptions::seed);
  nb::class_<Comparison>(module, "Comparison")
      .def_rw("estimate", &Comparison::estimate)
      .def_rw("per_fold", &Comparison::per_fold)
      .def_rw("standard_error", &Comparison::standard_error)
      .def_rw("debiased", &Comparison::debiased)
      .def_rw("p_value", &Comparison::p_value)
      .def_rw("p_corrected", &Comparison::p_corrected)
      .def_ro("findings", &Comparison::findings)
      .def_ro("n_samples", &Comparison::n_samples)
      .def_ro("n_folds", &Comparison::n_folds)
      .def_ro("n_blocks", &Comparison::n_blocks);
  module.def("compare", compare_arrays, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("contiguous_parts", [](const IndexArray& units, Index n_parts) {
    return to_array(contiguous_parts(to_indices(units), n_parts));
  });
  module.def("student_threshold", student_threshold);
  bind_explain(module);
}

}  // namespace foldwise::python
