#include "foldwise/information/iccs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "foldwise/linalg/kernels.hpp"

namespace foldwise {
namespace {

using std::numbers::pi;

constexpr Index kPanelNodes = 8;
constexpr double kReach = 6;  ///< in standard deviations
constexpr Index kMostCuts = 32;

/// Gauss-Legendre on (0, 1).
template <Index Order>
struct Rule {
  Rule() {
    for (Index k = 0; k < Order; ++k) {
      double x = std::cos(pi * (real(k) + 0.75) / (Order + 0.5));
      double slope = 1;
      for (int step = 0; step < 8; ++step) {
        double value = 1;
        double previous = 0;
        for (Index j = 1; j <= Order; ++j) {
          previous = std::exchange(
              value, (real(2 * j - 1) * x * value - real(j - 1) * previous) / real(j));
        }
        slope = Order * (x * value - previous) / (x * x - 1);
        x -= value / slope;
      }
      nodes[k] = (1 - x) / 2;
      weights[k] = 1 / ((1 - x * x) * slope * slope);
    }
  }

  std::array<double, Order> nodes{};
  std::array<double, Order> weights{};
};

/// The midpoint rule for s > 0, stretched to be dense near 0, where the region changes fastest, and
/// sparse in the tail. The region's changes of shape would undo the order of a Gaussian rule.
struct TargetRule {
  explicit TargetRule(Index count) : nodes(count), weights(count) {
    const auto stretch = [](double x) { return x - std::tanh(5 * x) / 5 + 0.8 * std::pow(x, 5); };
    const double scale = kReach / stretch(1);
    for (Index k = 0; k < count; ++k) {
      const double x = (real(k) + 0.5) / real(count);
      const double slope = std::pow(std::tanh(5 * x), 2) + 4 * std::pow(x, 4);
      nodes[k] = scale * stretch(x);
      weights[k] =
          std::sqrt(2 / pi) * std::exp(-nodes[k] * nodes[k] / 2) * scale * slope / real(count);
    }
  }

  std::vector<double> nodes;
  std::vector<double> weights;
};

/// A source, or both: i = information + r²s²/2 + r·t·s·y − r²y²/2 with y = along_u·u + along_v·v.
struct Local {
  double r, t, information, along_u, along_v;
};

std::array<Local, 3> locals_of(double a, double b, double p) {
  const double t1 = std::sqrt((1 - a) * (1 + a));
  const double t2 = std::sqrt((1 - b) * (1 + b));
  const double kappa = (p - a * b) / (t1 * t2);
  const double sigma = std::sqrt(std::max((1 - kappa) * (1 + kappa), kEpsilon));
  const double g1 = a / t1;
  const double g2 = (b / t2 - kappa * g1) / sigma;
  const double gain = g1 * g1 + g2 * g2;
  const std::array angles{0.0, std::atan2(sigma, kappa), std::atan2(g2, g1)};

  // The exact axis lies in the widest gap between the strips' directions, so it crosses them all.
  std::array<double, 4> turns{0, angles[1], std::fmod(angles[2] + pi, pi), pi};
  std::ranges::sort(turns);
  Index widest = 0;
  for (Index k = 1; k < 3; ++k) {
    widest = turns[k + 1] - turns[k] > turns[widest + 1] - turns[widest] ? k : widest;
  }
  const double axis = (turns[widest] + turns[widest + 1] + pi) / 2;
  const auto local = [&](double r, double t, double information, double angle) {
    return Local{r, t, information, std::sin(angle - axis), std::cos(angle - axis)};
  };
  return {local(a, t1, -std::log1p(-a * a) / 2, angles[0]),
          local(b, t2, -std::log1p(-b * b) / 2, angles[1]),
          local(std::sqrt(gain / (1 + gain)), 1 / std::sqrt(1 + gain), std::log1p(gain) / 2,
                angles[2])};
}

StripRegion region_at(const std::array<Local, 3>& locals, double s, bool tests_union) {
  StripRegion region{};
  region.n_strips = tests_union ? 3 : 2;
  for (Index k = 0; k < 3; ++k) {
    const auto [r, t, information, along_u, along_v] = locals[k];
    const double level = information + r * r * s * s / 2;
    const double reach = t * s + std::sqrt(s * s + 2 * information);
    const double far = reach / (r * along_v);
    const double near = -2 * level / (r * reach * along_v);
    region.edges[2 * k] = std::min(near, far);
    region.edges[2 * k + 1] = std::max(near, far);
    region.slopes[k] = -along_u / along_v;
    const double sign = k == 2 ? -1 : 1;
    region.constant += sign * level;
    region.u += sign * s * r * t * along_u;
    region.v += sign * s * r * t * along_v;
    region.uu -= sign * r * r * along_u * along_u / 2;
    region.uv -= sign * r * r * along_u * along_v;
    region.vv -= sign * r * r * along_v * along_v / 2;
  }
  return region;
}

/// The values of u between which the region's boundary is smooth.
class Cuts {
 public:
  Cuts(const StripRegion& region, double radius)
      : region_(region), radius_(radius), values_{-radius, -0.4 * radius, 0, 0.4 * radius, radius} {
    for (Index edge = 0; edge < 2 * region.n_strips; ++edge) {
      const Index strip = edge / 2;
      // Where both sources' terms vanish, the joint term and the quadratic have opposite signs.
      for (Index other = 0; other < 2 * strip && strip + 1 == region.n_strips; ++other) {
        const double u = (region.edges[other] - region.edges[edge]) /
                         (region.slopes[strip] - region.slopes[other / 2]);
        add(u, region.edges[edge] + region.slopes[strip] * u);
      }
      add_zeros(region.edges[edge], region.slopes[strip]);
    }
    add_zeros(-region.v / (2 * region.vv), -region.uv / (2 * region.vv));
    std::sort(values_.begin(), values_.begin() + count_);
  }

  [[nodiscard]] Index n_panels() const { return count_ - 1; }
  double operator[](Index k) const { return values_[k]; }

 private:
  void add(double u, double v) {
    values_[count_] = u;
    count_ += u * u + v * v < radius_ * radius_ ? 1 : 0;
  }

  /// Where the quadratic vanishes on the line v = start + slope·u.
  void add_zeros(double start, double slope) {
    const StripRegion& c = region_;
    const double constant = c.constant + (c.v + c.vv * start) * start;
    const double linear = c.u + c.v * slope + (c.uv + 2 * c.vv * slope) * start;
    const double square = c.uu + (c.uv + c.vv * slope) * slope;
    const double root = std::sqrt(linear * linear - 4 * square * constant);
    const double half = -(linear + std::copysign(root, linear)) / 2;
    for (const double u : {half / square, constant / half}) {
      add(u, start + slope * u);
    }
  }

  const StripRegion& region_;
  double radius_;
  std::array<double, kMostCuts> values_;
  Index count_ = 5;
};

double integrate_plane(const StripRegion& region, double s) {
  static const Rule<kPanelNodes> fine;
  static const Rule<kPanelNodes / 2> coarse;
  const Cuts cuts(region, std::sqrt(kReach * kReach - s * s));
  std::array<double, (kMostCuts + 1) * kPanelNodes> nodes;
  std::array<double, (kMostCuts + 1) * kPanelNodes> weights;
  Index count = 0;
  const auto add = [&](const auto& rule, double start, double width) {
    for (Index k = 0; k < std::ssize(rule.nodes); ++k) {
      nodes[count] = start + width * rule.nodes[k];
      weights[count++] = width * rule.weights[k];
    }
  };
  for (Index panel = 0; panel < cuts.n_panels(); ++panel) {
    const double width = cuts[panel + 1] - cuts[panel];
    const double nearest = std::min(std::abs(cuts[panel]), std::abs(cuts[panel + 1]));
    // Narrow panels and those far out have little mass.
    const bool is_light = width < 0.6 + 0.18 * (s * s + nearest * nearest);
    is_light ? add(coarse, cuts[panel], width) : add(fine, cuts[panel], width);
  }
  if (count % kPanelNodes != 0) {
    add(coarse, 0, 0);
  }
  return kernels().integrate_strips(region, nodes.data(), weights.data(), count);
}

}  // namespace

double scalar_iccs(Correlations correlations, bool tests_union) {
  // Without the third strip, the region changes more abruptly with s.
  static const TargetRule current(26);
  static const TargetRule former(104);
  const TargetRule& rule = tests_union ? current : former;
  const auto [a, b, p] = correlations;
  // Only signs are tested, so rounding error in place of no correlation would count in full.
  if (std::min(std::abs(a), std::abs(b)) < 1e-14) {
    return 0;
  }
  const auto locals = locals_of(std::abs(a), std::abs(b), a * b > 0 ? p : -p);
  double sum = 0;
  for (Index k = 0; k < std::ssize(rule.nodes); ++k) {
    const double s = rule.nodes[k];
    sum += rule.weights[k] * integrate_plane(region_at(locals, s, tests_union), s);
  }
  return kBitsPerNat * sum;
}

}  // namespace foldwise
