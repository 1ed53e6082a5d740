#include "foldwise/solvers/row_space.hpp"

#include "foldwise/linalg/products.hpp"

namespace foldwise {

MatrixView RowSpace::moments() const {
  return is_dual() ? train() : MatrixView(scatter_.get([&] { return scatter(train()); }));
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
