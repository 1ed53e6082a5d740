#include "foldwise/posthoc/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

using Scale = Parameter::Scale;

/// How near a search comes to the ends of a share, where the scale has no room for them.
constexpr double kMargin = 1e-4;

struct Rule {
  const char* name;
  Scale scale;
  Interval usual;
  Interval allowed;
  const char* in_words;
  Interval likely = usual;
};

Rule share(const char* name, Interval usual) {
  return {name, Scale::logit, usual, {0, 1}, "from 0 to 1"};
}

std::vector<Rule> custom_rules(Index count) {
  return {static_cast<std::size_t>(count),
          {"A function's parameter", Scale::linear, {0, 1}, {-kInfinity, kInfinity}, "finite"}};
}

std::vector<Rule> rules_of(const CovarianceModifier& modifier, double features_per_row) {
  constexpr Interval kShrinkages{0.001, 0.998};
  const double odds = std::clamp(features_per_row / 10, 0.01, 1.0);
  Rule alpha = share("alpha", kShrinkages);
  alpha.likely.low = odds / (1 + odds);
  switch (modifier.kind) {
    case CovarianceKind::l2:
    case CovarianceKind::raw_l2:
      return {{"alpha", Scale::log, {1e-3, 1e3}, {0, kInfinity}, "0 or more", {odds, 1e3}}};
    case CovarianceKind::shrinkage:
      return {alpha};
    case CovarianceKind::kronecker:
      return {alpha, share("beta", {0.05, 0.98})};
    case CovarianceKind::separable:
      return {share("spatial", {0.005, 0.995}), share("temporal", {0.005, 0.995})};
    case CovarianceKind::custom:
      return custom_rules(std::ssize(modifier.parameters));
    default:
      return {};
  }
}

std::vector<Rule> rules_of(const PatternModifier& modifier, const Vector& times) {
  if (modifier.kind == PatternKind::window) {
    const Interval all{times.minCoeff(), times.maxCoeff()};
    const double span = all.high - all.low;
    const Interval widths{span / real(std::min<Index>(2 * times.size(), 30)), span};
    // Wider windows are all much alike, and would outnumber the others in an average.
    const Interval likely{widths.low, std::max(span / 4, 2 * widths.low)};
    return {{"center", Scale::linear, all, {-kInfinity, kInfinity}, "finite"},
            {"width", Scale::log, widths, {1e-300, kInfinity}, "positive", likely}};
  }
  if (modifier.kind == PatternKind::blend) {
    return {share("weight", {0.02, 0.98})};
  }
  return custom_rules(modifier.kind == PatternKind::custom ? std::ssize(modifier.parameters) : 0);
}

double stretch(Scale scale, double value) {
  return scale == Scale::linear ? value
                                : std::log(scale == Scale::log ? value : value / (1 - value));
}

Parameter resolve(const Rule& rule, Interval range) {
  if (std::isnan(range.low) && std::isnan(range.high)) {
    const auto position = [&](double value) {
      const double low = stretch(rule.scale, rule.usual.low);
      return (stretch(rule.scale, value) - low) / (stretch(rule.scale, rule.usual.high) - low);
    };
    return {rule.usual, rule.scale, {position(rule.likely.low), position(rule.likely.high)}};
  }
  for (const double value : {range.low, range.high}) {
    if (!std::isfinite(value) || value < rule.allowed.low || value > rule.allowed.high) {
      throw InputError(rule.name, " must be ", rule.in_words, ", not ", value, ".");
    }
  }
  if (range.low > range.high) {
    throw InputError(rule.name, " cannot be tuned from ", range.low, " down to ", range.high,
                     ". Give the lower end first.");
  }
  if (range.is_free() && rule.scale != Scale::linear && range.low == 0) {
    range.low = kMargin * range.high;
  }
  if (range.is_free() && rule.scale == Scale::logit && range.high == 1) {
    range.high -= kMargin * (1 - range.low);
  }
  return {range, rule.scale};
}

void check_matrix(const char* what, const Matrix& matrix, Index n_features) {
  if (matrix.cols() != n_features || matrix.rows() == 0) {
    throw InputError(what, " is for ", matrix.cols(), " features, but X has ", n_features, ".");
  }
  if (!matrix.allFinite()) {
    throw InputError(what, " has NaN or infinity in it.");
  }
}

/// A window far from every time, such as one in milliseconds, would leave no pattern at all.
void check_window(const PatternModifier& window, const Vector& times) {
  const Interval center = window.parameters[0];
  const double span = times.maxCoeff() - times.minCoeff();
  if (center.high < times.minCoeff() - span / 2 || center.low > times.maxCoeff() + span / 2) {
    throw InputError("The time window is centred on ", center.low, ", but the times run from ",
                     times.minCoeff(), " to ", times.maxCoeff(), ". Give it in the same unit.");
  }
  const double width = window.parameters[1].high;
  if (!center.is_free() && (times.array() - center.low).abs().minCoeff() > 5 * width) {
    throw InputError("A window of width ", width, " around ", center.low,
                     " covers none of the times. Make it wider.");
  }
}

bool is_custom(const PatternModifier& modifier) { return modifier.kind == PatternKind::custom; }

}  // namespace

bool Recipe::is_tuned() const {
  return covariance.is_tuned() || std::ranges::any_of(patterns, &PatternModifier::is_tuned);
}

bool Recipe::has_closed_form() const {
  return covariance.kind != CovarianceKind::custom && !covariance.parameters.empty() &&
         (covariance.kind == CovarianceKind::separable || covariance.parameters[0].high != 0) &&
         std::ranges::none_of(patterns, is_custom);
}

bool Recipe::has_functions() const {
  return covariance.kind == CovarianceKind::custom || normalizer.kind == NormalizerKind::custom ||
         std::ranges::any_of(patterns, is_custom);
}

void check_recipe(const Recipe& recipe) {
  const Index n_times = recipe.times.size();
  if (n_times > 0 && (recipe.n_features % n_times != 0 || !recipe.times.allFinite())) {
    throw InputError("The ", recipe.n_features, " features cannot be channels at each of ", n_times,
                     " times. Give a finite time for each sample of an epoch.");
  }
  if (recipe.covariance.kind == CovarianceKind::given) {
    check_matrix("The covariance", recipe.covariance.matrix, recipe.n_features);
    check_matrix("The covariance", recipe.covariance.matrix.transpose(), recipe.n_features);
  }
  for (const PatternModifier& modifier : recipe.patterns) {
    if (modifier.kind == PatternKind::blend || modifier.kind == PatternKind::factors) {
      check_matrix(modifier.kind == PatternKind::blend ? "The template" : "The list of weights",
                   modifier.matrix, recipe.n_features);
    } else if (modifier.kind == PatternKind::window &&
               (n_times == 0 || recipe.times.minCoeff() == recipe.times.maxCoeff())) {
      throw InputError(
          "A time window needs several times. Give X as epochs or as (samples, channels, times), "
          "or name the times with times=.");
    }
  }
  parameters_of(recipe, recipe.times);
  for (const PatternModifier& modifier : recipe.patterns) {
    if (modifier.kind == PatternKind::window) {
      check_window(modifier, recipe.times);
    }
  }
}

double Parameter::value(double position) const {
  if (!range.is_free()) {
    return range.low;
  }
  const double x = std::lerp(stretch(scale, range.low), stretch(scale, range.high), position);
  return scale == Scale::linear ? x : (scale == Scale::log ? std::exp(x) : 1 / (1 + std::exp(-x)));
}

double Parameter::slope(double position) const {
  if (!range.is_free()) {
    return 0;
  }
  const double at = value(position);
  return (stretch(scale, range.high) - stretch(scale, range.low)) *
         (scale == Scale::linear ? 1 : (scale == Scale::log ? at : at * (1 - at)));
}

std::vector<Parameter> parameters_of(const Recipe& recipe, const Vector& times,
                                     double features_per_row) {
  std::vector<Parameter> parameters;
  const auto add = [&](const std::vector<Rule>& rules, const std::vector<Interval>& ranges) {
    if (rules.size() != ranges.size()) {
      throw InputError("A modifier takes ", rules.size(), " parameters, not ", ranges.size(), ".");
    }
    for (Index k = 0; k < std::ssize(rules); ++k) {
      parameters.push_back(resolve(rules[k], ranges[k]));
    }
  };
  add(rules_of(recipe.covariance, features_per_row), recipe.covariance.parameters);
  for (const PatternModifier& modifier : recipe.patterns) {
    add(rules_of(modifier, times), modifier.parameters);
  }
  return parameters;
}

Vector fixed_setting(const Recipe& recipe) {
  const std::vector<Parameter> parameters = parameters_of(recipe, recipe.times);
  Vector setting(std::ssize(parameters));
  std::ranges::transform(parameters, setting.begin(),
                         [](const Parameter& parameter) { return parameter.range.low; });
  return setting;
}

Matrix grand_average(const std::vector<Matrix>& patterns) {
  Matrix directions;
  double norms = 0;
  for (const Matrix& pattern : patterns) {
    const double norm = pattern.stableNorm();
    add_to(directions, norm == 0 ? pattern : Matrix(pattern / norm));
    norms += norm;
  }
  const double count = real(std::ssize(patterns));
  return directions * (norms / (count * count));
}

}  // namespace foldwise
