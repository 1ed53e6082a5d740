#include "space_kernels.hpp"

#include <algorithm>

namespace foldwise {
namespace {

constexpr Index kBlockColumns = 512;
constexpr Index kPanelRows = 400;
constexpr double kKeptKernelBytes = 256e6;
/// Of a kernel's trace, when the nuisance is taken out of the kernel and not of the features.
constexpr double kLeastLeft = 0.1;

Indices rows_of(const NestedFolds& folds, Indices train, const std::vector<Indices>& tests) {
  for (const Indices& cells : tests) {
    train.insert(train.end(), cells.begin(), cells.end());
  }
  return folds.rows_of(train);
}

/// kernel += values·(its training rows)ᵀ, but for the upper triangle. Idle threads can help.
void add_to_kernel(Matrix& kernel, const Matrix& values) {
  const Index n_train = kernel.cols();
  const Index n_panels = divide_up(n_train, kPanelRows);
  parallel_for(n_panels + 1, [&](Index task) {
    const Index first = n_train * (n_panels - task) / n_panels;
    const Index end = task == 0 ? kernel.rows() : n_train * (n_panels - task + 1) / n_panels;
    const MatrixView own = values.middleRows(first, end - first);
    add_row_products(kernel.block(first, 0, own.rows(), first), own, values.topRows(first));
    if (task > 0) {
      add_gram(kernel.block(first, first, own.rows(), own.rows()), own);
    }
  });
}

}  // namespace

KernelMaker::KernelMaker(const RidgeProblem& problem) : problem_(problem) {
  if (problem.grid.standardize) {
    return;
  }
  const auto& [train, test] = problem.folds.folds[problem.chosen.back()].outer;
  largest_rows_ = rows_of(problem.folds, train, {test});
  largest_ =
      std::make_shared<SpaceKernels>(from_features(largest_rows_, problem.folds.count_rows(train)));
  places_.resize(problem.nuisance.rows());
  for (Index k = 0; k < std::ssize(largest_rows_); ++k) {
    places_[largest_rows_[k]] = k;
  }
}

std::shared_ptr<const SpaceKernels> KernelMaker::of(const RidgeJob& job) const {
  const Indices rows = rows_of(problem_.folds, job.train, job.tests);
  const Index n_train = problem_.folds.count_rows(job.train);
  if (largest_ && rows == largest_rows_ && n_train == largest_->kernels[0].cols()) {
    return largest_;
  }
  // Kernels are kept for the other mixes while they take no more than a few times the design.
  const Matrix& mixes = problem_.grid.mixes;
  const double row_bytes = 8 * real(problem_.nuisance.rows());
  const double most_bytes =
      std::max(kKeptKernelBytes, 4 * row_bytes * real(problem_.design.n_columns()));
  auto slot = std::make_shared<Lazy<SpaceKernels>>();
  if (mixes.rows() > 1) {
    const std::scoped_lock lock(mutex_);
    const double bytes = row_bytes * real(n_train * mixes.cols() * (std::ssize(kept_) + 1));
    if (bytes <= most_bytes || kept_.contains({rows, n_train})) {
      slot = kept_.try_emplace({rows, n_train}, slot).first->second;
    }
  }
  const SpaceKernels& made = slot->get([&] {
    std::optional<SpaceKernels> derived = largest_ ? from_largest(rows, n_train) : std::nullopt;
    return derived ? std::move(*derived) : from_features(rows, n_train);
  });
  return {slot, &made};
}

SpaceKernels KernelMaker::with_basis(const Indices& rows, Index n_train) const {
  const Matrix nuisance = take_rows(problem_.nuisance, rows);
  SpaceKernels made;
  made.fit.whitening = whitening_of(scatter(nuisance.topRows(n_train)));
  made.basis = product(nuisance, made.fit.whitening);
  return made;
}

SpaceKernels KernelMaker::from_features(const Indices& rows, Index n_train) const {
  const LaggedDesign& design = problem_.design;
  const Index n_lags = design.lags().count;
  SpaceKernels made = with_basis(rows, n_train);
  Residuals& fit = made.fit;
  fit.slopes.resize(made.basis.cols(), design.n_columns());
  fit.factors.resize(design.n_columns());
  RowVector variances(design.n_columns());
  for (const Indices& space : sets_by_code(design.spaces)) {
    Matrix& kernel = made.kernels.emplace_back(allocate(std::ssize(rows), n_train));
    kernel.setZero();
    const Index widest = divide_up(kBlockColumns, n_lags);
    for (Index first = space[0]; first <= space.back(); first += widest) {
      const Index width = std::min(widest, space.back() + 1 - first);
      Matrix values = design.load_features(rows, first, width);
      const auto train = values.topRows(n_train);
      const Matrix slopes = cross_product(made.basis.topRows(n_train), train);
      const RowVector squares = column_dots(train, train);
      general_product<double>(values, made.basis, false, slopes, false, -1, 1);
      const RowVector left = column_dots(train, train);
      const RowVector factors = column_factors(problem_, first, width, squares, left, n_train);
      scale_columns(values, factors);
      add_to_kernel(kernel, values);
      for (Index j = 0; j < values.cols(); ++j) {
        const Index column = j / width * design.n_features() + first + j % width;
        fit.slopes.col(column) = slopes.col(j);
        fit.factors(column) = factors(j);
        variances(column) = left(j) / real(n_train);
      }
    }
  }
  fit.start_penalties(problem_, variances);
  for (Index space = 0; space < fit.penalties.size(); ++space) {
    mirror_lower(made.kernels[space].topRows(n_train));
    made.kernels[space] /= fit.penalties(space);
  }
  return made;
}

std::optional<SpaceKernels> KernelMaker::from_largest(const Indices& rows, Index n_train) const {
  SpaceKernels made = with_basis(rows, n_train);
  if (made.basis.cols() < largest_->basis.cols()) {
    return std::nullopt;
  }
  const Indices places = take(places_, rows);
  const MatrixView basis = made.basis.topRows(n_train);
  made.fit.penalties = largest_->fit.penalties;
  for (Index space = 0; space < std::ssize(largest_->kernels); ++space) {
    Matrix& kernel = made.kernels.emplace_back(allocate(std::ssize(rows), n_train));
    for (Index i = 0; i < kernel.rows(); ++i) {
      const double* const all = largest_->kernels[space].row(places[i]).data();
      std::ranges::transform(places.begin(), places.begin() + n_train, &kernel(i, 0),
                             [&](Index place) { return all[place]; });
    }
    const double before = kernel.diagonal().sum();
    general_product<double>(kernel, made.basis, false,
                            cross_product(basis, kernel.topRows(n_train)), false, -1, 1);
    add_row_products(kernel, product(kernel, basis), basis, -1);
    const double left = kernel.diagonal().sum();
    if (left < kLeastLeft * before) {
      return std::nullopt;
    }
    if (problem_.grid.relative && left > 0) {
      made.fit.penalties(space) *= left / real(n_train);
      kernel *= real(n_train) / left;
    }
  }
  return made;
}

}  // namespace foldwise
