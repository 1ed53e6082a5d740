#include "foldwise/linalg/blas.hpp"

#include <type_traits>

#ifdef FOLDWISE_SYSTEM_LAPACK
extern "C" {
// NOLINTBEGIN(readability-identifier-naming): Fortran's names
std::remove_pointer_t<decltype(foldwise::Blas::dgemm)> dgemm_;
std::remove_pointer_t<decltype(foldwise::Blas::dgemv)> dgemv_;
std::remove_pointer_t<decltype(foldwise::Blas::dsyrk)> dsyrk_;
std::remove_pointer_t<decltype(foldwise::Blas::dtrsm)> dtrsm_;
std::remove_pointer_t<decltype(foldwise::Blas::dpotrf)> dpotrf_;
std::remove_pointer_t<decltype(foldwise::Blas::dsyevd)> dsyevd_;
std::remove_pointer_t<decltype(foldwise::Blas::sgemm)> sgemm_;
// NOLINTEND(readability-identifier-naming)
}
#endif

namespace foldwise {
namespace {

Blas& table() {
#ifdef FOLDWISE_SYSTEM_LAPACK
  static Blas routines{dgemm_, dgemv_, dsyrk_, dtrsm_, dpotrf_, dsyevd_, sgemm_};
#else
  static Blas routines = eigen_blas();
#endif
  return routines;
}

}  // namespace

const Blas& blas() { return table(); }

void use_blas(const Blas& routines) { table() = routines; }

}  // namespace foldwise
