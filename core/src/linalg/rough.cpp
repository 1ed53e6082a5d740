#include "foldwise/linalg/rough.hpp"

#include <algorithm>

#include "foldwise/linalg/tiles.hpp"

namespace foldwise {
namespace {

Index panel_width() { return 2 * kernels().n_lanes * kRoughPacks; }

/// What brings the values within a float's range.
double unit_of(MatrixView values) {
  const double largest = values.size() > 0 ? values.cwiseAbs().maxCoeff() : 0;
  return largest > 1e-300 ? largest : 1;
}

}  // namespace

RoughMatrix::RoughMatrix(MatrixView values, bool transposed)
    : n_columns_(transposed ? values.rows() : values.cols()), unit_(unit_of(values)) {
  const Index depth = transposed ? values.cols() : values.rows();
  const Index width = panel_width();
  panels_.resize(divide_up(n_columns_, width), depth * width);
  for (Index first = 0; first < n_columns_; first += width) {
    const Index count = std::min(width, n_columns_ - first);
    Eigen::Map<MatrixOf<float>> panel(&panels_(first / width, 0), depth, width);
    panel.rightCols(width - count).setZero();
    if (transposed) {
      panel.leftCols(count) =
          (values.middleRows(first, count).transpose() * (1 / unit_)).cast<float>();
    } else {
      panel.leftCols(count) = (values.middleCols(first, count) * (1 / unit_)).cast<float>();
    }
  }
}

Matrix RoughMatrix::after(MatrixView few) const {
  const double unit = unit_of(few);
  // Adding and taking off 1e-10 flushes far smaller values, whose subnormal products would be slow.
  const MatrixOf<float> columns =
      ((few.transpose() * (1 / unit)).cast<float>().array() + 1e-10F) - 1e-10F;
  const Index width = panel_width();
  Matrix padded(few.rows(), panels_.rows() * width);
  for (Index panel = 0; panel < panels_.rows(); ++panel) {
    kernels().multiply_rough(tile(columns), &panels_(panel, 0),
                             tile(padded.middleCols(panel * width, width)));
  }
  return padded.leftCols(n_columns_) * (unit * unit_);
}

}  // namespace foldwise
