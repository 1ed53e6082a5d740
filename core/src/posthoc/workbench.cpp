#include "foldwise/posthoc/workbench.hpp"

#include <algorithm>
#include <set>

#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/solvers/patterns.hpp"

namespace foldwise {
namespace {

/// The eigenvalues of [0, Aᵀ; A, 0] are plus and minus the singular values, with vectors (v,
/// ±u)/√2.
Spectrum singular_pairs(const Matrix& square) {
  Matrix both = Matrix::Zero(2 * square.rows(), 2 * square.rows());
  both.bottomLeftCorner(square.rows(), square.rows()) = square;
  return positive_spectrum(both, 1e-10);
}

/// As `pattern_mixing`, for a small matrix that need not be symmetric.
Matrix pseudo_inverse(const Matrix& square) {
  const Index size = square.rows();
  if (size == 1 || !square.allFinite()) {
    return (square.array() != 0).select(square.cwiseInverse(), 0);
  }
  const Array sizes = square.diagonal().cwiseAbs();
  Vector scales = (sizes > 0).select(sizes.rsqrt(), 0);
  Spectrum pairs = singular_pairs(scales.asDiagonal() * square * scales.asDiagonal());
  if (pairs.values.size() < size) {
    pairs = singular_pairs(square);
    scales.setOnes();
  }
  Matrix right = scales.asDiagonal() * pairs.vectors.topRows(size);
  scale_columns(right, 2 * pairs.values.cwiseInverse());
  return row_products(right, Matrix(scales.asDiagonal() * pairs.vectors.bottomRows(size)));
}

/// The positions of the times among the columns, which must have the axes that the recipe needs.
Indices times_among(const Recipe& recipe, const Indices& columns) {
  const bool has_window =
      std::ranges::count(recipe.patterns, PatternKind::window, &PatternModifier::kind) > 0;
  const bool has_grid = recipe.covariance.kind == CovarianceKind::kronecker ||
                        recipe.covariance.kind == CovarianceKind::separable;
  if (!has_window && !has_grid) {
    return {};
  }
  if (recipe.times.size() == 0) {
    throw InputError(
        "A Kronecker or separable covariance needs channels and times. Give X as epochs or as "
        "(samples, channels, times), name the times with times=, or use plain shrinkage.");
  }
  std::vector<bool> seen(recipe.times.size());
  std::set<Index> channels;
  for (const Index column : columns) {
    seen[column % recipe.times.size()] = true;
    channels.insert(channels.end(), column / recipe.times.size());
  }
  Indices times = index_range(recipe.times.size());
  std::erase_if(times, [&](Index time) { return !seen[time]; });
  if (has_grid && (times.size() < 2 || channels.size() < 2 || !std::ranges::is_sorted(columns) ||
                   channels.size() * times.size() != columns.size())) {
    throw InputError(
        "A Kronecker or separable covariance needs several channels, each at the same several "
        "times, but the model got ",
        columns.size(), " features from ", channels.size(), " channel(s) and ", times.size(),
        " time(s). Leave out select=, give a map's cells both axes, or use plain shrinkage.");
  }
  if (times.size() < 2) {
    throw InputError(
        "A time window needs several times, but the model's features are all from one. Leave the "
        "window out, or give a map's cells several times.");
  }
  return times;
}

Matrix given_covariance(const Recipe& recipe, const Indices& columns, const RowVector& factors) {
  if (recipe.covariance.kind != CovarianceKind::given) {
    return {};
  }
  return factors.asDiagonal() *
         take_columns(take_rows(recipe.covariance.matrix, columns), columns) * factors.asDiagonal();
}

void check_shape(const char* what, const Matrix& matrix, Index n_rows, Index n_columns) {
  if (matrix.rows() != n_rows || matrix.cols() != n_columns) {
    throw InputError(what, " must be ", n_rows, " × ", n_columns,
                     ", with a row for each of the model's outputs, not ", matrix.rows(), " × ",
                     matrix.cols(), ".");
  }
  if (!matrix.allFinite()) {
    throw InputError(what, " has NaN or infinity in it.");
  }
}

/// The rows of the settings that share each covariance.
std::vector<Indices> by_covariance(const Matrix& settings, Index n_parameters) {
  std::vector<Indices> groups;
  for (Index row = 0; row < settings.rows(); ++row) {
    if (row == 0 ||
        settings.row(row).head(n_parameters) != settings.row(row - 1).head(n_parameters)) {
      groups.emplace_back();
    }
    groups.back().push_back(row);
  }
  return groups;
}

}  // namespace

Indices outputs_of_model(Index model, Index n_models, Index n_columns) {
  Indices own;
  for (Index column = model; column < n_columns; column += n_models) {
    own.push_back(column);
  }
  return own;
}

std::vector<Parts> decompose(MatrixView rows, const Matrix& outputs, Index n_models) {
  const Matrix products = cross_product(outputs, rows);
  std::vector<Parts> models(n_models);
  for (Index b = 0; b < n_models; ++b) {
    const Indices own = outputs_of_model(b, n_models, outputs.cols());
    Parts& parts = models[b];
    parts.targets = take_columns(outputs, own);
    parts.normalizer = scatter(parts.targets);
    parts.pattern = product(pattern_mixing(parts.normalizer), take_rows(products, own));
  }
  return models;
}

Matrix PatternMap::operator()(const Matrix& pattern) const {
  return pattern * gains.asDiagonal() + offsets;
}

Workbench::Workbench(const Recipe& recipe, Matrix rows, Index n_train, Indices columns,
                     RowVector factors, RowSpace::Shortcut scatter)
    : recipe_(recipe),
      space_(RowSpace::Form::primal, std::move(rows), n_train, std::move(scatter)),
      columns_(std::move(columns)),
      factors_(std::move(factors)),
      times_(times_among(recipe, columns_)),
      covariance_(recipe.covariance, space_, std::ssize(times_),
                  given_covariance(recipe, columns_, factors_)) {}

std::vector<Parameter> Workbench::parameters() const {
  return parameters_of(recipe_, recipe_.times(times_),
                       real(std::ssize(columns_)) / real(space_.n_train()));
}

std::shared_ptr<const Precision> Workbench::precision(const Vector& setting) const {
  checkpoint();
  const auto make = [&] { return std::make_shared<const Precision>(covariance_, setting); };
  return recipe_.covariance.is_tuned() ? make() : fixed_precision_.get(make);
}

Matrix Workbench::scaled(Matrix vectors) const {
  scale_columns(vectors, factors_);
  return vectors;
}

Matrix Workbench::unscaled(Matrix vectors) const {
  scale_columns(vectors, (factors_.array() > 0).select(factors_.cwiseInverse(), 0));
  return vectors;
}

PatternMap Workbench::step(Index modifier, const Vector& values, Index n_outputs, Index by) const {
  const PatternModifier& own = recipe_.patterns[modifier];
  const Index n_features = std::ssize(columns_);
  if (own.kind == PatternKind::blend) {
    if (own.matrix.rows() != n_outputs) {
      check_shape("The template", own.matrix, n_outputs, recipe_.n_features);
    }
    return {RowVector::Constant(n_features, by < 0 ? 1 - values(0) : -1),
            scaled(take_columns(own.matrix, columns_)) * (by < 0 ? values(0) : 1)};
  }
  PatternMap map{RowVector(n_features), Matrix::Zero(n_outputs, n_features)};
  if (own.kind == PatternKind::factors) {
    map.gains = take_columns(own.matrix.topRows(1), columns_);
    return map;
  }
  const Array distances = (recipe_.times.array() - values(0)) / values(1);
  Array window = (-distances.square() / 2).exp();
  // Tails that underflow would slow every product that follows.
  window = (window > 1e-100).select(window, 0);
  if (by >= 0) {
    window *= (by == 0 ? distances : distances.square()) / values(1);
  }
  for (Index j = 0; j < n_features; ++j) {
    map.gains(j) = window(columns_[j] % window.size());
  }
  return map;
}

PatternMap Workbench::pattern_map(const Vector& setting, Index n_outputs, Index by) const {
  const Index n_features = std::ssize(columns_);
  PatternMap chain{RowVector::Ones(n_features), Matrix::Zero(n_outputs, n_features)};
  Index first = std::ssize(recipe_.covariance.parameters);
  for (Index modifier = 0; modifier < std::ssize(recipe_.patterns); ++modifier) {
    const Index count = std::ssize(recipe_.patterns[modifier].parameters);
    PatternMap own = step(modifier, setting.segment(first, count), n_outputs,
                          by < first + count ? by - first : -1);
    if (by >= 0 && by < first) {
      own.offsets.setZero();
    }
    chain = {chain.gains.cwiseProduct(own.gains), own(chain.offsets)};
    first += count;
  }
  return chain;
}

Matrix Workbench::modified_pattern(const Parts& parts, const Vector& setting) const {
  Matrix pattern = parts.pattern;
  Index first = std::ssize(recipe_.covariance.parameters);
  for (Index modifier = 0; modifier < std::ssize(recipe_.patterns); ++modifier) {
    const PatternModifier& own = recipe_.patterns[modifier];
    const Vector values = setting.segment(first, std::ssize(own.parameters));
    first += values.size();
    if (own.kind != PatternKind::custom) {
      pattern = step(modifier, values, pattern.rows(), -1)(pattern);
      continue;
    }
    const Matrix whole =
        own.function(spread_columns(unscaled(pattern), columns_, recipe_.n_features), values);
    check_shape("The function's pattern", whole, pattern.rows(), recipe_.n_features);
    pattern = scaled(take_columns(whole, columns_));
  }
  return pattern;
}

Matrix Workbench::filters(const Precision& precision, const Matrix& patterns,
                          const std::vector<const Parts*>& models) {
  if (!precision.is_empirical() || models[0]->weights.size() == 0) {
    return precision.solve(patterns);
  }
  // The share of a pattern that the model passes is answered by its own weights, and the rest by
  // Σ⁺.
  const Index each = patterns.rows() / std::ssize(models);
  Matrix rest = patterns;
  Matrix known(patterns.rows(), patterns.cols());
  for (Index b = 0; b < std::ssize(models); ++b) {
    const Parts& model = *models[b];
    const Matrix passed = row_products(patterns.middleRows(b * each, each), model.weights);
    rest.middleRows(b * each, each) -= product(passed, model.pattern);
    known.middleRows(b * each, each) =
        product(product(passed, pattern_mixing(model.normalizer)), model.weights);
  }
  return known + precision.solve(std::move(rest));
}

Matrix Workbench::normalizer(const Parts& base, const Matrix& filters,
                             const Matrix& pattern) const {
  switch (recipe_.normalizer.kind) {
    case NormalizerKind::unit_gain:
      return pseudo_inverse(row_products(pattern, filters));
    case NormalizerKind::least_squares: {
      const Matrix outputs = row_products(space_.train(), filters);
      return product(pattern_mixing(scatter(outputs)), cross_product(outputs, base.targets));
    }
    case NormalizerKind::custom: {
      Matrix matrix = recipe_.normalizer.function(scaled(filters), unscaled(pattern));
      check_shape("The normalizer", matrix, filters.rows(), filters.rows());
      return matrix;
    }
    default:
      return base.normalizer;
  }
}

Parts Workbench::finish(const Parts& base, const Matrix& filters, Matrix pattern) const {
  Parts parts;
  parts.normalizer = normalizer(base, filters, pattern);
  parts.weights = cross_product(parts.normalizer, filters);
  parts.pattern = std::move(pattern);
  parts.means = base.means;
  parts.classifies = base.classifies;
  if (base.classifies) {
    // The threshold moves with the regression of the new decision values on the old.
    const Matrix covariances = product(base.normalizer, base.pattern);
    for (Index k = 0; k < parts.means.size(); ++k) {
      if (base.normalizer(k, k) > 0) {
        parts.means(k) *= parts.weights.row(k).dot(covariances.row(k)) / base.normalizer(k, k);
      }
    }
  }
  return parts;
}

std::vector<Parts> Workbench::reassemble(const std::vector<Parts>& models,
                                         const Ensemble& ensemble) const {
  const NormalizerKind kind = recipe_.normalizer.kind;
  if (recipe_.covariance.kind == CovarianceKind::empirical && recipe_.patterns.empty() &&
      (kind == NormalizerKind::keep || kind == NormalizerKind::unit_gain) &&
      models[0].weights.size() > 0) {
    return models;
  }
  const Index k = models[0].pattern.rows();
  std::vector<const Parts*> each(models.size());
  std::ranges::transform(models, each.begin(), [](const Parts& model) { return &model; });
  const std::vector<Indices> groups =
      by_covariance(ensemble.settings, std::ssize(recipe_.covariance.parameters));
  std::vector<Matrix> patterns(groups.size());
  std::vector<Matrix> solved(groups.size());
  parallel_for(std::ssize(groups), [&](Index group) {
    patterns[group].resize(k * std::ssize(models), std::ssize(columns_));
    // Built-in modifiers add up to one map, which serves all models.
    const bool are_built_in = !recipe_.has_functions();
    PatternMap sum{RowVector::Zero(std::ssize(columns_)), Matrix::Zero(k, std::ssize(columns_))};
    for (const Index row : are_built_in ? groups[group] : Indices()) {
      const PatternMap map = pattern_map(ensemble.settings.row(row), k);
      sum.gains += ensemble.shares(row) * map.gains;
      sum.offsets += ensemble.shares(row) * map.offsets;
    }
    for (Index b = 0; b < std::ssize(models); ++b) {
      auto own = patterns[group].middleRows(b * k, k);
      own = sum(models[b].pattern);
      for (const Index row : are_built_in ? Indices() : groups[group]) {
        own += ensemble.shares(row) * modified_pattern(models[b], ensemble.settings.row(row));
      }
      // Several classes have an output too many. Unit gain would blow up a template's part in it.
      if (const Matrix& n = models[b].normalizer; models[b].classifies && k > 1) {
        own = product(product(n, pattern_mixing(n)), own);
      }
    }
    solved[group] =
        filters(*precision(ensemble.settings.row(groups[group][0])), patterns[group], each);
  });
  for (Index group = 1; group < std::ssize(groups); ++group) {
    patterns[0] += patterns[group];
    solved[0] += solved[group];
  }
  std::vector<Parts> modified;
  modified.reserve(models.size());
  for (Index b = 0; b < std::ssize(models); ++b) {
    modified.push_back(
        finish(models[b], solved[0].middleRows(b * k, k), patterns[0].middleRows(b * k, k)));
  }
  return modified;
}

}  // namespace foldwise
