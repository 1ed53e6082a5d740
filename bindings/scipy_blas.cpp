#include "scipy_blas.hpp"

#include <nanobind/nanobind.h>

#include <string_view>
#include <type_traits>

#include "foldwise/linalg/blas.hpp"
#include "foldwise/runtime/error.hpp"

namespace foldwise::python {
namespace {

namespace nb = nanobind;

/// MKL, and a BLAS built with OpenMP, keep a limit for each thread that calls them. One that is set
/// from Python would not reach the core's threads, so it is set around each call.
struct ThreadLimit {
  int (*mkl_exchange)(int) = nullptr;
  int (*omp_get)() = nullptr;
  void (*omp_set)(int) = nullptr;

  [[nodiscard]] bool exists() const { return mkl_exchange != nullptr || omp_set != nullptr; }

  [[nodiscard]] int exchange(int n_threads) const {
    if (mkl_exchange != nullptr) {
      return mkl_exchange(n_threads);
    }
    const int before = omp_get();
    omp_set(n_threads);
    return before;
  }
};

ThreadLimit thread_limit;
Blas scipy_routines;

template <auto kRoutine, class... Arguments>
void on_one_thread(Arguments... arguments) {
  const int before = thread_limit.exchange(1);
  (scipy_routines.*kRoutine)(arguments...);
  static_cast<void>(thread_limit.exchange(before));
}

/// Looks in an extension module and the libraries that it is linked to.
template <class Function>
void find_linked(Function& function, const nb::module_& module, const char* name) {
  const nb::module_ ctypes = nb::module_::import_("ctypes");
  const nb::object found =
      nb::getattr(ctypes.attr("CDLL")(module.attr("__file__")), name, nb::none());
  if (!found.is_none()) {
    const nb::object address = ctypes.attr("cast")(found, ctypes.attr("c_void_p")).attr("value");
    function = reinterpret_cast<Function>(PyLong_AsVoidPtr(address.ptr()));
  }
}

/// A capsule of a Cython module is named by its signature, which has int64_t in an ILP64 build.
template <auto kRoutine>
void take_routine(Blas& routines, const nb::module_& module, const char* name) {
  const auto capsule = nb::cast<nb::capsule>(module.attr("__pyx_capi__")[name]);
  const std::string_view signature = capsule.name();
  if (signature.find(" int *") == std::string_view::npos) {
    throw nb::import_error(sentence("foldwise needs a SciPy whose BLAS takes 32-bit integers, but ",
                                    name, " is ", signature,
                                    ". Install SciPy from PyPI or conda-forge.")
                               .c_str());
  }
  auto& routine = scipy_routines.*kRoutine;
  routine = reinterpret_cast<std::remove_reference_t<decltype(routine)>>(capsule.data());
  routines.*kRoutine = routine;
  if (thread_limit.exists()) {
    routines.*kRoutine = on_one_thread<kRoutine>;
  }
}

}  // namespace

void use_scipy_blas() {
  const nb::module_ blas = nb::module_::import_("scipy.linalg.cython_blas");
  const nb::module_ lapack = nb::module_::import_("scipy.linalg.cython_lapack");
  find_linked(thread_limit.mkl_exchange, blas, "MKL_Set_Num_Threads_Local");
  find_linked(thread_limit.omp_get, blas, "omp_get_max_threads");
  find_linked(thread_limit.omp_set, blas, "omp_set_num_threads");
  Blas routines{};
  take_routine<&Blas::dgemm>(routines, blas, "dgemm");
  take_routine<&Blas::dgemv>(routines, blas, "dgemv");
  take_routine<&Blas::dsyrk>(routines, blas, "dsyrk");
  take_routine<&Blas::dtrsm>(routines, blas, "dtrsm");
  take_routine<&Blas::sgemm>(routines, blas, "sgemm");
  take_routine<&Blas::dpotrf>(routines, lapack, "dpotrf");
  take_routine<&Blas::dsyevd>(routines, lapack, "dsyevd");
  use_blas(routines);
}

}  // namespace foldwise::python
