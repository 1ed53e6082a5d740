#include "foldwise/analysis/decode_map.hpp"

#include "courier.hpp"

namespace foldwise::python {
namespace {

using IndexList = nb::ndarray<const Index, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void set_neighborhoods(MapOptions& options, const IndexList& starts, const IndexList& features) {
  const std::span bounds(starts.data(), starts.size());
  if (bounds.empty() || bounds[0] < 0 || !std::ranges::is_sorted(bounds) ||
      bounds.back() > static_cast<Index>(features.size())) {
    throw nb::value_error("The starts of the neighbourhoods do not fit their features.");
  }
  options.neighborhoods.resize(bounds.size() - 1);
  for (std::size_t k = 0; k < options.neighborhoods.size(); ++k) {
    options.neighborhoods[k].assign(features.data() + bounds[k], features.data() + bounds[k + 1]);
  }
}

auto whole_numbers(const Matrix& matrix) { return matrix.cast<Index>().eval(); }

MapResult decode_map_array(const FeatureArray& features, const Study& study, const Model& model,
                           const DecodeOptions& options, const MapOptions& map, int n_threads,
                           nb::handle describe, nb::handle progress, nb::handle courier) {
  const FeatureView view = view_of(features, describe);
  const nb::gil_scoped_release unlock;
  return decode_map(view, study, model, options, map, execution_for(n_threads, progress),
                    PythonCourier(courier).get());
}

}  // namespace

void bind_decode_map(nb::module_& module) {
  nb::class_<MapOptions>(module, "MapOptions")
      .def(nb::init<>())
      .def("set_neighborhoods", set_neighborhoods)
      .def("set_edges",
           [](MapOptions& map, const EdgeArray& edges) { map.edges = to_edges(edges); })
      .def_rw("generalize", &MapOptions::generalize)
      .def_rw("correction", &MapOptions::correction)
      .def_rw("keep_null", &MapOptions::keep_null);
  nb::class_<MapScores>(module, "MapScores")
      .def_ro("metric", &MapScores::metric)
      .def_ro("score", &MapScores::score)
      .def_ro("chance", &MapScores::chance)
      .def_ro("fold_scores", &MapScores::fold_scores)
      .def_ro("null", &MapScores::null)
      .def_ro("pooled", &MapScores::pooled)
      .def_ro("inference", &MapScores::inference);
  nb::class_<MapResult>(module, "MapResult")
      .def_ro("planned", &MapResult::planned)
      .def_ro("metrics", &MapResult::metrics)
      .def_ro("folds", &MapResult::folds)
      .def_prop_ro("settings",
                   [](const MapResult& result) { return whole_numbers(result.settings); })
      .def_prop_ro("tested", [](const MapResult& result) { return to_array(result.tested); })
      .def_ro("outputs", &MapResult::outputs)
      .def_prop_ro("predicted_classes",
                   [](const MapResult& result) { return whole_numbers(result.predicted_classes); })
      .def_ro("linear", &MapResult::linear);
  module.def("decode_map", decode_map_array, nb::arg("features").noconvert(), nb::arg("study"),
             nb::arg("model"), nb::arg("options"), nb::arg("map"), nb::arg("n_threads"),
             nb::arg("describe"), nb::arg("progress").none(),
             nb::arg("courier").none() = nb::none());
}

}  // namespace foldwise::python
