#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "foldwise/linalg/instruction_sets.hpp"
#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/memory.hpp"
#include "scipy_blas.hpp"

namespace foldwise::python {
namespace {

void translate_input_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(nb::module_::import_("foldwise.errors").attr("InputError").ptr(), error.what());
  }
}

}  // namespace

FeatureView view_of(const FeatureArray& array, nb::handle describe) {
  FeatureView view{.data = static_cast<const double*>(array.data()),
                   .n_rows = static_cast<Index>(array.shape(0)),
                   .n_columns = static_cast<Index>(array.shape(1)),
                   .row_stride = array.stride(0),
                   .column_stride = array.stride(1),
                   .describe = {}};
  if (array.dtype() == nb::dtype<float>()) {
    view.data = static_cast<const float*>(array.data());
  } else if (array.dtype() != nb::dtype<double>()) {
    throw nb::type_error("Features must be float32 or float64.");
  }
  if (describe.is_valid()) {
    view.describe = [describe](Index feature) {
      const nb::gil_scoped_acquire lock;
      return nb::cast<std::string>(describe(feature));
    };
  }
  return view;
}

Execution execution_for(int n_threads, nb::handle progress) {
  return {.n_threads = n_threads, .poll = [progress](double done) {
            const nb::gil_scoped_acquire lock;
            if (PyErr_CheckSignals() != 0) {
              throw nb::python_error();
            }
            if (!progress.is_none()) {
              progress(done);
            }
          }};
}

void bind_runtime(nb::module_& module) {
  use_scipy_blas();
  nb::register_exception_translator(translate_input_error);
  module.def("available_cores", available_cores);
  module.def("memory_limit", memory_limit);
  module.def("require_memory", require_memory);
  module.def("instruction_sets", instruction_sets);
  module.def("use_instruction_set", use_instruction_set);
  nb::class_<Finding>(module, "Finding")
      .def_ro("code", &Finding::code)
      .def_ro("evidence", &Finding::evidence)
      .def_ro("remedy", &Finding::remedy);
}

}  // namespace foldwise::python
