#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "foldwise/audit/detectors.hpp"
#include "foldwise/linalg/products.hpp"
#include "foldwise/runtime/parallel.hpp"
#include "foldwise/runtime/random.hpp"

// The checks for samples that both train and test.
namespace foldwise {
namespace {

/// Some of the study's rows, and those that are copies of each of them.
struct Copies {
  Indices originals;
  Indices copies;
};

/// From the input's rows that some fold tests, to a copy that it trains on.
using Twins = std::map<Index, Index>;

Twins twins_across_folds(const Plan& plan, const std::vector<Copies>& all) {
  Twins twins;
  for (Index fold = 0; fold < std::ssize(plan.folds.splits) && !all.empty(); ++fold) {
    const Indices roles =
        roles_of(restrict_to_uses(plan.folds.splits[fold], plan.study), plan.study.n_rows());
    for (const auto& [originals, copies] : all) {
      const auto twin =
          std::ranges::find_if(copies, [&](Index row) { return roles[row] == kTrain; });
      for (const Index row : originals) {
        if (twin != copies.end() && roles[row] == kTest) {
          twins.emplace(plan.rows[row], plan.rows[*twin]);
        }
      }
    }
  }
  return twins;
}

Finding finding_of(const Twins& twins, const char* likeness) {
  return {"duplicate-samples",
          sentence(twins.size(), " test samples have ", likeness,
                   " among their training samples, as row ", twins.begin()->first, " has in row ",
                   twins.begin()->second, ", counting from 0."),
          "Remove the copies, or give each sample and its copies one label in groups=."};
}

/// Rows have the same code if they are equal in the given features.
Indices equality_codes(const FeatureView& view, const Indices& rows, const Indices& columns) {
  std::unordered_map<std::uint64_t, Index> known(rows.size());
  Indices codes;
  for (const Index row : rows) {
    std::uint64_t hash = 0;
    for (const Index column : columns) {
      hash = Random::mix(hash + std::bit_cast<std::uint64_t>(view.at(row, column) + 0.0)) + 1;
    }
    codes.push_back(known.try_emplace(hash, std::ssize(known)).first->second);
  }
  return codes;
}

/// Whether two rows would hardly be equal by chance, as they often are in a few scales or counts.
bool are_distinctive(const FeatureView& view, const Indices& rows, const Indices& columns) {
  const double n = real(std::ssize(rows));
  double log_expected = 2 * std::log(n);
  for (const Index column : columns) {
    double alike = 0;
    for (const Indices& equal : sets_by_code(equality_codes(view, rows, {column}))) {
      alike += real(std::ssize(equal) * (std::ssize(equal) - 1));
    }
    // Features are seldom independent, so each counts half.
    log_expected += std::log(std::max(alike, 1.0) / (n * n)) / 2;
    if (log_expected < -5) {
      return true;
    }
  }
  return false;
}

/// The sets of several candidates that are equal in about `count` evenly spaced features.
std::vector<Indices> equal_rows(const Plan& plan, const FeatureView& view,
                                const Indices& candidates, Index count) {
  const Index n_columns = std::ssize(plan.columns);
  Indices some(std::min(count, n_columns));
  for (Index k = 0; k < std::ssize(some); ++k) {
    some[k] = plan.columns[(2 * k + 1) * n_columns / (2 * std::ssize(some))];
  }
  std::vector<Indices> sets;
  for (const Indices& equal :
       sets_by_code(equality_codes(view, take(plan.rows, candidates), some))) {
    if (equal.size() > 1) {
      sets.push_back(take(candidates, equal));
    }
  }
  return sets;
}

/// A copy is far nearer than the samples that are merely alike, such as the one of this rank.
constexpr Index kFarther = 12;

std::vector<Copies> near_copies(const Study& study, const Matrix& factor) {
  constexpr Index kBand = 128;
  const Index n = factor.rows();
  const RowVector norms = factor.rowwise().squaredNorm();
  std::vector<Copies> all(n);
  parallel_for(divide_up(n, kBand), [&](Index band) {
    checkpoint();
    const Index first = band * kBand;
    Matrix products = row_products(factor.middleRows(first, std::min(kBand, n - first)), factor);
    for (Index row = first; row < first + products.rows(); ++row) {
      const std::span distances(&products(row - first, 0), n);
      products.row(row - first) = (norms - 2 * products.row(row - first)).array() + norms(row);
      std::array<double, kFarther + 1> nearest{};
      std::ranges::partial_sort_copy(distances, nearest);
      const double near = 0.04 * nearest.back();
      for (Index other = 0; other < n && nearest[1] < near; ++other) {
        if (other != row && distances[other] < near && study.has_one_target({row, other})) {
          all[row].originals = {row};
          all[row].copies.push_back(other);
        }
      }
    }
  });
  std::erase_if(all, [](const Copies& own) { return own.copies.empty(); });
  return all;
}

}  // namespace

void check_exact_copies(const Plan& plan, const FeatureView& features,
                        std::vector<Finding>& findings) {
  // A few features tell most rows apart, unless they happen to be constant or binary.
  Indices suspects = index_range(plan.study.n_rows());
  std::vector<Copies> all;
  for (const Index count : Indices{8, 64, 1024, std::ssize(plan.columns)}) {
    all.clear();
    for (const Indices& rows : equal_rows(plan, features, std::exchange(suspects, {}), count)) {
      suspects.insert(suspects.end(), rows.begin(), rows.end());
      all.push_back({rows, rows});
    }
    if (suspects.empty() || count >= std::ssize(plan.columns)) {
      break;
    }
  }
  const Twins twins = twins_across_folds(plan, all);
  if (!twins.empty() && are_distinctive(features, plan.rows, plan.columns)) {
    findings.push_back(finding_of(twins, "an exact copy"));
  }
}

void check_near_copies(const Case& audited, Verdict& verdict) {
  constexpr Index kMostRows = 5000;
  const Matrix& factor = audited.sketch.factor;
  const Index n = factor.rows();
  if (n > kMostRows || n <= kFarther || factor.cols() < 10) {
    verdict.unchecked.push_back({"duplicate-samples",
                                 "Only exact copies were sought. Near ones need from 13 to 5000 "
                                 "samples, and 10 features."});
    return;
  }
  const Twins twins = twins_across_folds(audited.plan(), near_copies(audited.study(), factor));
  if (20 * std::ssize(twins) >= n && twins.size() >= 3) {
    add_once(verdict.findings, finding_of(twins, "a near copy"));
  }
}

}  // namespace foldwise
