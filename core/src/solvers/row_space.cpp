#include "foldwise/solvers/row_space.hpp"

#include "foldwise/linalg/products.hpp"

namespace foldwise {

MatrixView RowSpace::moments() const {
  if (is_dual()) {
    return train();
  }
  return scatter_.get([&] {
    std::optional<Matrix> known = shortcut_ ? shortcut_() : std::nullopt;
    return known ? std::move(*known) : scatter(train());
  });
}

Matrix RowSpace::pull(MatrixView values) const {
  return is_dual() ? Matrix(values) : cross_product(train(), values);
}

Vector RowSpace::squared_norms() const {
  return is_dual() ? Vector(train().diagonal()) : Vector(train().rowwise().squaredNorm());
}

const Spectrum& RowSpace::spectrum() const {
  return spectrum_.get([&] { return positive_spectrum(moments()); });
}

}  // namespace foldwise
