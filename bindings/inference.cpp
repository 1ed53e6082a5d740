#include "bindings.hpp"
#include "foldwise/inference/map_test.hpp"

namespace foldwise::python {
namespace {

MapInference test_map(const RowVector& observed, MatrixView null, double chance, double direction,
                      const EdgeArray& edges, const CorrectionOptions& options, int n_threads) {
  const nb::gil_scoped_release unlock;
  MapInference result;
  execute(execution_for(n_threads, Py_None), [&] {
    MapTest test(observed, chance, direction, null.rows(), to_edges(edges), options);
    test.add(null);
    result = test.finish();
  });
  return result;
}

}  // namespace

Edges to_edges(const EdgeArray& array) {
  Edges edges(array.rows());
  for (Index row = 0; row < array.rows(); ++row) {
    edges[row] = {array(row, 0), array(row, 1)};
  }
  return edges;
}

void bind_inference(nb::module_& module) {
  nb::enum_<Correction>(module, "Correction")
      .value("max_statistic", Correction::max_statistic)
      .value("cluster_mass", Correction::cluster_mass)
      .value("tfce", Correction::tfce)
      .value("fdr", Correction::fdr);
  nb::class_<TfceOptions>(module, "TfceOptions")
      .def_rw("extent_power", &TfceOptions::extent_power)
      .def_rw("height_power", &TfceOptions::height_power)
      .def_rw("step", &TfceOptions::step);
  nb::class_<CorrectionOptions>(module, "CorrectionOptions")
      .def(nb::init<>())
      .def_rw("method", &CorrectionOptions::method)
      .def_rw("threshold", &CorrectionOptions::threshold, nb::arg("threshold").none())
      .def_rw("tfce", &CorrectionOptions::tfce);
  nb::class_<MapInference>(module, "MapInference")
      .def_ro("p_value", &MapInference::p_value)
      .def_ro("p_worse", &MapInference::p_worse)
      .def_ro("p_corrected", &MapInference::p_corrected)
      .def_ro("null_mean", &MapInference::null_mean)
      .def_ro("null_low", &MapInference::null_low)
      .def_ro("null_high", &MapInference::null_high)
      .def_ro("null_maxima", &MapInference::null_maxima)
      .def_ro("enhanced", &MapInference::enhanced)
      .def_ro("cluster", &MapInference::cluster)
      .def_ro("cluster_mass", &MapInference::cluster_mass)
      .def_ro("threshold", &MapInference::threshold);
  module.def("check_correction", check_correction);
  module.def("needs_edges", needs_edges);
  module.def("test_map", test_map);
}

}  // namespace foldwise::python
