#include "foldwise/inference/jackknife.hpp"

#include "foldwise/design/folds.hpp"

namespace foldwise {

Indices jackknife_blocks(const Indices& trials, Index n_blocks) {
  const Indices codes = cross_codes(trials, trials);
  const std::vector<Indices> sets = sets_by_code(codes);
  Indices blocks = codes;
  if (std::ssize(sets) > n_blocks) {
    blocks = contiguous_parts(codes, n_blocks);
  } else if (std::ssize(sets) < std::max<Index>(divide_up(n_blocks, 2), 2)) {
    Index place = 0;
    for (const Indices& rows : sets) {
      for (const Index row : rows) {
        blocks[row] = place++ * n_blocks / std::ssize(trials);
      }
    }
  }
  return cross_codes(blocks, blocks);
}

Jackknife jackknife(const RowVector& whole, const Matrix& without, const Vector& shares) {
  const Matrix changes = (-without).rowwise() + whole;
  const RowVector correction = (1 - shares.array()).matrix().transpose().lazyProduct(changes);
  RowArray variance = RowArray::Zero(whole.size());
  for (Index block = 0; block < shares.size(); ++block) {
    const double odds = 1 / shares(block) - 1;
    variance += (odds * changes.row(block) - correction).array().square() / odds;
  }
  return {whole + correction, (variance / real(shares.size())).sqrt()};
}

}  // namespace foldwise
