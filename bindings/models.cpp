#include "foldwise/models/models.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "foldwise/analysis/fit.hpp"
#include "foldwise/models/foreign.hpp"
#include "foldwise/scoring/classes.hpp"
#include "foldwise/solvers/logistic.hpp"

namespace foldwise::python {
namespace {

/// The functions get copies, which they may change or keep.
std::unique_ptr<Model> python_model(Task task, const nb::callable& predict,
                                    const nb::object& weights) {
  ForeignModel model{.task = task, .predict = {}, .weights = {}};
  model.predict = [predict](MatrixView train, const Targets& targets, MatrixView test) {
    const nb::gil_scoped_acquire lock;
    return nb::cast<Matrix>(predict(Matrix(train), Matrix(targets.values), Matrix(test)));
  };
  if (!weights.is_none()) {
    model.weights = [weights](MatrixView train, const Targets& targets) {
      const nb::gil_scoped_acquire lock;
      return nb::cast<std::optional<Matrix>>(weights(Matrix(train), Matrix(targets.values)));
    };
  }
  return make_foreign(std::move(model));
}

template <class Fit>
Matrix outputs_for(const Fit& fit,
                   const nb::ndarray<const double, nb::ndim<2>, nb::c_contig>& rows) {
  const nb::gil_scoped_release unlock;
  return outputs_of(fit, Eigen::Map<const Matrix>(rows.data(), static_cast<Index>(rows.shape(0)),
                                                  static_cast<Index>(rows.shape(1))));
}

void bind_fits(nb::module_& module) {
  nb::class_<LinearFit>(module, "LinearFit")
      .def("__init__",
           [](LinearFit* self, Matrix weights, RowVector intercepts) {
             new (self) LinearFit{std::move(weights), std::move(intercepts), {}, {}, false};
           })
      .def_ro("weights", &LinearFit::weights)
      .def_ro("intercepts", &LinearFit::intercepts)
      .def_ro("patterns", &LinearFit::patterns)
      .def_ro("covariances", &LinearFit::covariances)
      .def_ro("pairwise", &LinearFit::pairwise)
      .def_ro("modification", &LinearFit::modification)
      .def("outputs", outputs_for<LinearFit>);
  nb::class_<Scaling>(module, "Scaling")
      .def(nb::init<RowVector, RowVector>())
      .def_ro("centers", &Scaling::centers)
      .def_ro("factors", &Scaling::factors);
  nb::class_<KernelFit>(module, "KernelFit")
      .def(nb::init<Scaling, Matrix, Matrix, RowVector>())
      .def_ro("scaling", &KernelFit::scaling)
      .def_ro("support", &KernelFit::support)
      .def_ro("coefficients", &KernelFit::coefficients)
      .def_ro("intercepts", &KernelFit::intercepts)
      .def("outputs", outputs_for<KernelFit>);
  nb::class_<GaussianFit>(module, "GaussianFit")
      .def(nb::init<Matrix, Matrix>())
      .def_ro("means", &GaussianFit::means)
      .def_ro("variances", &GaussianFit::variances)
      .def("outputs", outputs_for<GaussianFit>);
  module.def("fit", [](const FeatureArray& features, const Study& study, const Model& model) {
    const FeatureView view = view_of(features);
    const Execution execution = execution_for(0, Py_None);
    const nb::gil_scoped_release unlock;
    auto [fitted, setting] = fit(view, study, model, execution);
    return std::pair(std::move(fitted), setting);
  });
  module.def("pairwise_votes", pairwise_votes);
  module.def("predicted_classes",
             [](const Matrix& outputs) { return to_array(predicted_classes(outputs)); });
  module.def("class_probabilities",
             [](const Matrix& outputs) { return class_probabilities(outputs); });
}

}  // namespace

void bind_models(nb::module_& module) {
  using Numbers = std::vector<double>;
  nb::class_<Model>(module, "Model").def_prop_ro("task", [](const Model& model) {
    return model.traits().task;
  });
  module.def("make_lda", make_lda);
  module.def("make_ridge", make_ridge);
  module.def("relative_penalties", relative_penalties);
  module.def("make_logistic", make_logistic);
  module.def("make_svm", [](Numbers costs, bool rbf, double gamma, Numbers class_weights) {
    return make_svm({std::move(costs), rbf ? SvmKernel::rbf : SvmKernel::linear, gamma,
                     std::move(class_weights)});
  });
  module.def("make_naive_bayes", make_naive_bayes);
  module.def("make_foreign", python_model, nb::arg("task"), nb::arg("predict"),
             nb::arg("weights").none());
  bind_fits(module);
}

}  // namespace foldwise::python
