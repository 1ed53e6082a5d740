#include "bindings.hpp"
#include "foldwise/preprocess/confound_regression.hpp"

namespace foldwise::python {

void bind_confounds(nb::module_& module) {
  using Numbers = std::vector<double>;
  nb::enum_<ConfoundModel>(module, "ConfoundModel")
      .value("auto", ConfoundModel::automatic)
      .value("linear", ConfoundModel::linear)
      .value("spline", ConfoundModel::spline);
  nb::class_<ConfoundTerm>(module, "ConfoundTerm")
      .def(nb::init<Numbers, Numbers, Numbers>())
      .def_ro("levels", &ConfoundTerm::levels)
      .def_ro("shares", &ConfoundTerm::shares)
      .def_ro("knots", &ConfoundTerm::knots);
  nb::class_<ConfoundRegression>(module, "ConfoundRegression")
      .def(nb::init<ConfoundTerms, Matrix, RowVector>())
      .def_ro("terms", &ConfoundRegression::terms)
      .def_ro("weights", &ConfoundRegression::weights)
      .def_ro("kept", &ConfoundRegression::kept);
  module.def("learn_confound_regression",
             [](const FeatureArray& features, const Confounds& confounds, ConfoundModel model) {
               const FeatureView view = view_of(features);
               const nb::gil_scoped_release unlock;
               return learn_confound_regression(view, confounds, model);
             });
  module.def("remove_confounds", [](const ConfoundRegression& regression,
                                    const FeatureArray& features, const Matrix& confounds) {
    const FeatureView view = view_of(features);
    const nb::gil_scoped_release unlock;
    return remove_confounds(regression, view, confounds);
  });
}

}  // namespace foldwise::python
