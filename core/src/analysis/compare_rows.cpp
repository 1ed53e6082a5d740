#include "compare_rows.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "foldwise/design/surrogates.hpp"
#include "foldwise/inference/jackknife.hpp"
#include "foldwise/information/copula.hpp"

namespace foldwise {
namespace {

constexpr Index kBlocks = 20;
constexpr Index kFewestBlocks = 5;
constexpr Index kFewestRows = 10;

void extend(std::vector<RowSpan>& spans, Index place) {
  if (spans.empty() || spans.back().first + spans.back().size != place) {
    spans.push_back({place, 0});
  }
  ++spans.back().size;
}

/// Whether most rows are in sets that are too small to stand alone.
bool are_mostly_small(const Indices& codes) {
  Index n_small = 0;
  for (const Indices& rows : sets_by_code(codes)) {
    n_small += std::ssize(rows) < kFewestRows ? std::ssize(rows) : 0;
  }
  return 2 * n_small > std::ssize(codes);
}

Vector shares_of(const Indices& codes) {
  Vector shares = Vector::Zero(std::ranges::max(codes) + 1);
  for (const Index code : codes) {
    shares(code) += 1 / real(std::ssize(codes));
  }
  return shares;
}

/// The mean correlation of neighbouring rows, in a few of the targets.
double persistence(const FeatureView& view, const Indices& rows, const std::string& name) {
  constexpr Index kProbes = 16;
  const Copula copula;
  double sum = 0;
  Index count = 0;
  for (Index column = 0; column < view.n_columns; column += divide_up(view.n_columns, kProbes)) {
    // A masked volume has many missing targets.
    while (column + 1 < view.n_columns && std::isnan(view.at(rows[0], column))) {
      ++column;
    }
    RowVector series = load_series(view, rows, Indices{column}, name);
    if (!std::isnan(series(0))) {
      copula.normalize(series);
      const double lagged = series.tail(series.size() - 1).dot(series.head(series.size() - 1));
      sum += lagged == 0 ? 0 : lagged / series.squaredNorm();
      ++count;
    }
  }
  return count > 0 ? sum / real(count) : 0;
}

/// As many as are five times as long as the products of predictions and data stay alike.
Index choose_block_count(const Predictions& given, const Indices& rows) {
  const double observed = persistence(given.observed, rows, "the observed data");
  double product = 0;
  for (Index k = 0; k < std::ssize(given.models); ++k) {
    product = std::max(product, observed * persistence(given.models[k], rows, given.names[k]));
  }
  const double n_independent = real(std::ssize(rows)) * (1 - product) / (1 + product);
  return std::clamp(static_cast<Index>(n_independent / 5), kFewestBlocks, kBlocks);
}

ComparedRows arrange_samples(const Predictions& given, const CompareOptions& options) {
  const Index n = given.observed.n_rows;
  Indices folds = given.folds.empty() ? Indices(n, 0) : given.folds;
  Indices trials = given.trials.empty() ? Indices(n, 0) : given.trials;
  if (std::ssize(folds) != n || std::ssize(trials) != n) {
    throw InputError("There are ", n, " samples, but folds for ", folds.size(), " and groups for ",
                     trials.size(), ".");
  }
  Indices used = index_range(n);
  std::erase_if(used, [&](Index row) { return folds[row] < 0 || trials[row] < 0; });
  if (std::ssize(used) < kFewestRows) {
    throw InputError("A comparison needs at least ", kFewestRows, " held-out samples, not ",
                     used.size(), ".");
  }
  std::ranges::stable_sort(used, {}, [&](Index row) { return trials[row]; });
  folds = take(folds, used);
  trials = take(trials, used);
  ComparedRows result;
  if (are_mostly_small(folds)) {
    std::ranges::fill(folds, 0);
    result.findings.push_back(
        {"folds-pooled",
         sentence("Most folds have fewer than ", kFewestRows, " samples, so all were pooled."),
         "Pooled predictions correlate a little less than they should. Prefer fewer, larger "
         "folds."});
  }
  const Index n_blocks = options.n_blocks ? *options.n_blocks : choose_block_count(given, used);
  const Indices blocks = n_blocks > 0 ? jackknife_blocks(trials, n_blocks) : Indices();
  if (n_blocks > 0) {
    result.block_shares = shares_of(blocks);
    result.blocks.resize(result.block_shares.size());
  }
  Indices order;
  for (const Indices& members : sets_by_code(folds)) {
    if (!members.empty()) {
      result.folds.push_back({std::ssize(order), std::ssize(members)});
      order.insert(order.end(), members.begin(), members.end());
    }
  }
  for (Index place = 0; place < std::ssize(order) && n_blocks > 0; ++place) {
    extend(result.blocks[blocks[order[place]]], place);
  }
  result.rows = take(used, order);
  folds = take(folds, order);
  const Indices runs = cross_codes(folds, take(trials, order));
  result.runs = sets_by_code(are_mostly_small(runs) ? cross_codes(folds, folds) : runs);
  return result;
}

/// Entries that share a condition depend on each other, so a block is all entries of some
/// conditions. Those are drawn at random, since neighbours are often of one category.
ComparedRows arrange_entries(Index n, const CompareOptions& options) {
  if (n * (n - 1) / 2 < kFewestRows) {
    throw InputError("Dissimilarity matrices need at least 5 conditions, not ", n, ".");
  }
  const Index n_blocks = std::min(options.n_blocks.value_or(kBlocks), n);
  Indices blocks = Random(options.seed, Stream::folds).permutation(n);
  for (Index& block : blocks) {
    block %= std::max<Index>(n_blocks, 1);
  }
  ComparedRows result;
  for (Index entry = 0; entry < n * n; ++entry) {
    if (entry / n < entry % n) {
      result.rows.push_back(entry);
    }
  }
  std::ranges::stable_sort(result.rows, {}, [&](Index entry) {
    return std::pair<Index, Index>(std::minmax(blocks[entry / n], blocks[entry % n]));
  });
  result.folds = {{0, result.size()}};
  result.n_conditions = n;
  result.place_of_entry.resize(n * n);
  result.blocks.resize(n_blocks);
  result.block_shares = n_blocks > 0 ? shares_of(blocks) : Vector();
  for (Index place = 0; place < result.size(); ++place) {
    const Index i = result.rows[place] / n;
    const Index j = result.rows[place] % n;
    result.place_of_entry[i * n + j] = result.place_of_entry[j * n + i] = place;
    if (n_blocks > 0) {
      extend(result.blocks[blocks[i]], place);
    }
    if (blocks[j] != blocks[i]) {
      extend(result.blocks[blocks[j]], place);
    }
  }
  return result;
}

}  // namespace

Indices ComparedRows::null_sources(Random random) const {
  if (n_conditions == 0) {
    return shift_runs(runs, random_shifts(runs, random), size());
  }
  const Indices moved = random.permutation(n_conditions);
  Indices sources(rows.size());
  for (Index i = 0; i < n_conditions; ++i) {
    for (Index j = i + 1; j < n_conditions; ++j) {
      sources[place_of_entry[i * n_conditions + j]] =
          place_of_entry[moved[i] * n_conditions + moved[j]];
    }
  }
  return sources;
}

ComparedRows arrange_rows(const Predictions& predictions, const CompareOptions& options) {
  return predictions.n_conditions > 0 ? arrange_entries(predictions.n_conditions, options)
                                      : arrange_samples(predictions, options);
}

}  // namespace foldwise
