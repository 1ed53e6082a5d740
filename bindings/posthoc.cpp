#include <nanobind/stl/function.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "foldwise/posthoc/decomposition.hpp"
#include "foldwise/posthoc/model.hpp"

namespace foldwise::python {
namespace {

/// The user's functions get copies, which they may change or keep.
template <class Second>
std::function<Matrix(MatrixView, Second)> copying(const nb::object& function) {
  if (function.is_none()) {
    return {};
  }
  using Plain = typename std::decay_t<Second>::PlainObject;
  const auto call = nb::cast<std::function<Matrix(Matrix, Plain)>>(function);
  return [call](MatrixView first, Second second) { return call(first, second); };
}

template <class Kind>
void bind_modifier(nb::module_& module, const char* name) {
  nb::class_<Modifier<Kind>>(module, name)
      .def(
          "__init__",
          [](Modifier<Kind>* self, Kind kind, std::vector<Interval> parameters, Matrix matrix,
             const nb::object& function) {
            new (self) Modifier<Kind>{kind, std::move(parameters), std::move(matrix),
                                      copying<const Vector&>(function)};
          },
          nb::arg("kind"), nb::arg("parameters"), nb::arg("matrix"), nb::arg("function").none());
}

void bind_recipe(nb::module_& module) {
  nb::class_<Interval>(module, "Interval").def(nb::init<double, double>());
  nb::enum_<CovarianceKind>(module, "CovarianceKind")
      .value("empirical", CovarianceKind::empirical)
      .value("l2", CovarianceKind::l2)
      .value("raw_l2", CovarianceKind::raw_l2)
      .value("shrinkage", CovarianceKind::shrinkage)
      .value("kronecker", CovarianceKind::kronecker)
      .value("separable", CovarianceKind::separable)
      .value("given", CovarianceKind::given)
      .value("custom", CovarianceKind::custom);
  nb::enum_<PatternKind>(module, "PatternKind")
      .value("window", PatternKind::window)
      .value("blend", PatternKind::blend)
      .value("factors", PatternKind::factors)
      .value("custom", PatternKind::custom);
  nb::enum_<NormalizerKind>(module, "NormalizerKind")
      .value("keep", NormalizerKind::keep)
      .value("unit_gain", NormalizerKind::unit_gain)
      .value("least_squares", NormalizerKind::least_squares)
      .value("custom", NormalizerKind::custom);
  bind_modifier<CovarianceKind>(module, "CovarianceModifier");
  bind_modifier<PatternKind>(module, "PatternModifier");
  nb::class_<Normalizer>(module, "Normalizer")
      .def(
          "__init__",
          [](Normalizer* self, NormalizerKind kind, const nb::object& function) {
            new (self) Normalizer{kind, copying<MatrixView>(function)};
          },
          nb::arg("kind"), nb::arg("function").none());
  nb::class_<Recipe>(module, "Recipe")
      .def(nb::init<Index, Vector, CovarianceModifier, std::vector<PatternModifier>, Normalizer>())
      .def_prop_ro("is_tuned", &Recipe::is_tuned)
      .def_prop_ro("has_functions", &Recipe::has_functions);
  module.def("grand_average", grand_average);
}

/// Runs the work on all cores, or on this thread if it may call Python.
template <class Work>
auto running(bool calls_python, const Work& work) {
  const Execution execution = execution_for(calls_python ? 1 : 0, Py_None);
  const nb::gil_scoped_release unlock;
  decltype(work()) result;
  execute(execution, [&] { result = work(); });
  return result;
}

}  // namespace

void bind_posthoc(nb::module_& module) {
  bind_recipe(module);
  nb::class_<Modification>(module, "Modification")
      .def_prop_ro("columns", [](const Modification& change) { return to_array(change.columns); })
      .def_ro("base_patterns", &Modification::base_patterns)
      .def_ro("modified_patterns", &Modification::modified_patterns)
      .def_ro("normalizer", &Modification::normalizer)
      .def_ro("settings", &Modification::settings)
      .def_ro("scores", &Modification::scores)
      .def_ro("shares", &Modification::shares);
  nb::class_<Parts>(module, "Parts")
      .def(nb::init<Matrix, Matrix, RowVector, Matrix, Matrix, bool>())
      .def_ro("pattern", &Parts::pattern)
      .def_ro("normalizer", &Parts::normalizer)
      .def_ro("targets", &Parts::targets);
  module.def(
      "make_posthoc",
      [](Task task, const Recipe& recipe, std::shared_ptr<Model> base, double penalty,
         bool average) { return make_posthoc({task, recipe, std::move(base), penalty, average}); },
      nb::arg("task"), nb::arg("recipe"), nb::arg("base").none(), nb::arg("penalty"),
      nb::arg("average"));
  module.def("decompose_fit", [](Matrix rows, const Matrix& weights, const RowVector& means) {
    return running(false, [&] { return decompose_fit(std::move(rows), weights, means); });
  });
  module.def("reassemble_fit", [](Matrix rows, const Parts& parts, const Recipe& recipe) {
    return running(recipe.has_functions(),
                   [&] { return reassemble_fit(std::move(rows), parts, recipe); });
  });
  module.def("covariance_matrix", [](Matrix rows, const Recipe& recipe) {
    return running(recipe.has_functions(),
                   [&] { return covariance_matrix(std::move(rows), recipe); });
  });
}

}  // namespace foldwise::python
