#include "foldwise/analysis/encode.hpp"

#include "courier.hpp"
#include "foldwise/analysis/rdm.hpp"

namespace foldwise::python {
namespace {

using OutputArray = nb::ndarray<nb::c_contig, nb::device::cpu>;

TargetArray target_array(const OutputArray& array) {
  if (array.dtype() == nb::dtype<float>()) {
    return static_cast<float*>(array.data());
  }
  return static_cast<double*>(array.data());
}

std::vector<FeatureSpace> spaces_of(const std::vector<std::string>& names,
                                    const std::vector<FeatureArray>& features) {
  std::vector<FeatureSpace> spaces;
  spaces.reserve(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) {
    spaces.push_back({names[k], view_of(features.at(k))});
  }
  return spaces;
}

nb::bytes encode_chunk(const std::vector<std::string>& names,
                       const std::vector<FeatureArray>& features, const FeatureArray& responses,
                       const nb::bytes& plan, const Ticket& ticket, int n_threads,
                       nb::handle progress) {
  const std::vector<FeatureSpace> spaces = spaces_of(names, features);
  const FeatureView view = view_of(responses);
  const std::string_view bytes = view_of(plan);
  return bytes_from([&] {
    return run_encoding_chunk(spaces, view, bytes, ticket, execution_for(n_threads, progress));
  });
}

EncodeResult encode_arrays(const std::vector<std::string>& names,
                           const std::vector<FeatureArray>& features, const FeatureArray& responses,
                           const Study& study, const EncodeOptions& options,
                           const std::vector<OutputArray>& predictions,
                           const std::vector<OutputArray>& weights,
                           const std::optional<OutputArray>& observed, int n_threads,
                           nb::handle describe, nb::handle progress, nb::handle courier) {
  const std::vector<FeatureSpace> spaces = spaces_of(names, features);
  EncodeOutputs outputs;
  std::ranges::transform(predictions, std::back_inserter(outputs.predictions), target_array);
  std::ranges::transform(weights, std::back_inserter(outputs.weights), target_array);
  if (observed) {
    outputs.observed = target_array(*observed);
  }
  const FeatureView view = view_of(responses, describe);
  const nb::gil_scoped_release unlock;
  return encode(spaces, view, study, options, outputs, execution_for(n_threads, progress),
                PythonCourier(courier).get());
}

void rdm_array(const FeatureArray& features, const Study& study, const RdmOptions& options,
               const OutputArray& out, int n_threads, nb::handle describe, nb::handle progress) {
  const FeatureView view = view_of(features, describe);
  const nb::gil_scoped_release unlock;
  rdm(view, study, options, target_array(out), execution_for(n_threads, progress));
}

void bind_rdm(nb::module_& module) {
  nb::enum_<Dissimilarity>(module, "Dissimilarity")
      .value("crossnobis", Dissimilarity::crossnobis)
      .value("correlation", Dissimilarity::correlation)
      .value("euclidean", Dissimilarity::euclidean);
  nb::enum_<NoiseModel>(module, "NoiseModel")
      .value("shrinkage", NoiseModel::shrinkage)
      .value("diagonal", NoiseModel::diagonal)
      .value("identity", NoiseModel::identity);
  nb::class_<RdmOptions>(module, "RdmOptions")
      .def(nb::init<>())
      .def_rw("dissimilarity", &RdmOptions::dissimilarity)
      .def_rw("noise", &RdmOptions::noise)
      .def("set_cells",
           [](RdmOptions& options, const FeatureLists& lists, const IndexArray& places) {
             options.neighborhoods = lists;
             options.places = to_indices(places);
           });
  module.def("rdm", rdm_array, nb::arg("features").noconvert(), nb::arg("study"),
             nb::arg("options"), nb::arg("out").noconvert(), nb::arg("n_threads"),
             nb::arg("describe"), nb::arg("progress").none());
}

}  // namespace

void bind_encode(nb::module_& module) {
  bind_rdm(module);
  nb::class_<Lags>(module, "Lags")
      .def(nb::init<Index, Index, Index>())
      .def_ro("count", &Lags::count);
  nb::class_<EncodeOptions>(module, "EncodeOptions")
      .def(nb::init<>())
      .def("set_trials", [](EncodeOptions& options,
                            const IndexArray& codes) { options.trials = to_indices(codes); })
      .def_rw("models", &EncodeOptions::models)
      .def_rw("lags", &EncodeOptions::lags)
      .def_rw("folds", &EncodeOptions::folds)
      .def_rw("gap", &EncodeOptions::gap)
      .def_rw("metric", &EncodeOptions::metric)
      .def_rw("alphas", &EncodeOptions::alphas)
      .def_rw("mixes", &EncodeOptions::mixes)
      .def_rw("n_mixes", &EncodeOptions::n_mixes)
      .def_rw("standardize", &EncodeOptions::standardize)
      .def_rw("confound_model", &EncodeOptions::confound_model)
      .def_rw("tests", &EncodeOptions::tests)
      .def_rw("seed", &EncodeOptions::seed);
  nb::class_<EncodedModel>(module, "EncodedModel")
      .def_ro("scores", &EncodedModel::scores)
      .def("mean_scores", &EncodedModel::mean_scores)
      .def_ro("penalties", &EncodedModel::penalties)
      .def_ro("intercepts", &EncodedModel::intercepts);
  nb::class_<EncodeResult>(module, "EncodeResult")
      .def_ro("models", &EncodeResult::models)
      .def_prop_ro("fold_of_row",
                   [](const EncodeResult& result) { return to_array(result.fold_of_row); })
      .def_ro("n_samples", &EncodeResult::n_samples)
      .def_ro("fold_kind", &EncodeResult::fold_kind)
      .def_ro("gap", &EncodeResult::gap)
      .def_ro("n_spline_folds", &EncodeResult::n_spline_folds)
      .def_ro("findings", &EncodeResult::findings);
  module.def("encode", encode_arrays, nb::arg("names"), nb::arg("features").noconvert(),
             nb::arg("responses").noconvert(), nb::arg("study"), nb::arg("options"),
             nb::arg("predictions").noconvert(), nb::arg("weights").noconvert(),
             nb::arg("observed").noconvert().none(), nb::arg("n_threads"), nb::arg("describe"),
             nb::arg("progress").none(), nb::arg("courier").none() = nb::none());
  module.def("relative_alphas", relative_alphas);
  module.def("run_encoding_chunk", encode_chunk);
  module.def("predict_responses",
             [](const FeatureArray& features, const IndexArray& trials, Lags lags,
                const Matrix& weights, const RowVector& intercepts) {
               const FeatureView view = view_of(features);
               const nb::gil_scoped_release unlock;
               return predict_responses(view, to_indices(trials), lags, weights, intercepts);
             });
}

}  // namespace foldwise::python
