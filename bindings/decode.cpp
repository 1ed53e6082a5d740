#include "foldwise/analysis/decode.hpp"

#include "courier.hpp"
#include "foldwise/crossval/tuning_rule.hpp"

namespace foldwise::python {
namespace {

void bind_options(nb::module_& module) {
  nb::enum_<Metric> metrics(module, "Metric");
  for (const Metric metric : kMetrics) {
    metrics.value(name_of(metric), metric);
  }
  nb::enum_<CleanRequest>(module, "CleanRequest")
      .value("automatic", CleanRequest::automatic)
      .value("none", CleanRequest::none)
      .value("detrend", CleanRequest::detrend)
      .value("scale", CleanRequest::scale)
      .value("detrend_and_scale", CleanRequest::detrend_and_scale);
  nb::class_<Preprocessing>(module, "Preprocessing")
      .def_rw("confound_model", &Preprocessing::confound_model)
      .def_rw("regress_target", &Preprocessing::regress_target)
      .def_rw("standardize", &Preprocessing::standardize)
      .def_rw("select", &Preprocessing::select)
      .def_rw("pseudo_trials", &Preprocessing::pseudo_trials);
  nb::class_<DecodeOptions>(module, "DecodeOptions")
      .def(nb::init<>())
      .def_rw("folds", &DecodeOptions::folds)
      .def_rw("preprocessing", &DecodeOptions::preprocessing)
      .def_rw("clean", &DecodeOptions::clean)
      .def_rw("runs", &DecodeOptions::runs)
      .def_rw("independent_rows", &DecodeOptions::independent_rows)
      .def_rw("metrics", &DecodeOptions::metrics)
      .def_rw("n_permutations", &DecodeOptions::n_permutations)
      .def_rw("seed", &DecodeOptions::seed);
}

void bind_plan(nb::module_& module) {
  nb::class_<Plan>(module, "Plan")
      .def_ro("study", &Plan::study)
      .def_ro("folds", &Plan::folds)
      .def_ro("relabelings", &Plan::relabelings)
      .def("needs_inner_folds",
           [](const Plan& plan, const Model& model) {
             return needs_inner_folds(plan, model.traits());
           })
      .def_prop_ro("rows", [](const Plan& plan) { return to_array(plan.rows); })
      .def_prop_ro("detrended", [](const Plan& plan) { return plan.cleaning.detrend; })
      .def_prop_ro("scaled_in_runs", [](const Plan& plan) { return plan.cleaning.scale; });
  nb::class_<Planned>(module, "Planned")
      .def_ro("plan", &Planned::plan)
      .def_ro("findings", &Planned::findings)
      .def_ro("n_missing_features", &Planned::n_missing_features)
      .def_prop_ro("n_constant_features",
                   [](const Planned& planned) { return planned.constant_features.size(); });
}

void bind_result(nb::module_& module) {
  nb::class_<MetricResult>(module, "MetricResult")
      .def_ro("metric", &MetricResult::metric)
      .def_ro("score", &MetricResult::score)
      .def_ro("chance", &MetricResult::chance)
      .def_ro("p_value", &MetricResult::p_value)
      .def_ro("p_worse", &MetricResult::p_worse)
      .def_ro("null", &MetricResult::null)
      .def_ro("null_mean", &MetricResult::null_mean)
      .def_ro("fold_scores", &MetricResult::fold_scores)
      .def_ro("target_scores", &MetricResult::target_scores)
      .def_ro("pooled", &MetricResult::pooled);
  nb::class_<FoldReport>(module, "FoldReport")
      .def_ro("split", &FoldReport::split)
      .def_ro("uses_splines", &FoldReport::uses_splines);
  nb::class_<DecodeResult>(module, "DecodeResult")
      .def_ro("planned", &DecodeResult::planned)
      .def_ro("metrics", &DecodeResult::metrics)
      .def_ro("folds", &DecodeResult::folds)
      .def_ro("settings", &DecodeResult::settings)
      .def_prop_ro("tested", [](const DecodeResult& result) { return to_array(result.tested); })
      .def_ro("outputs", &DecodeResult::outputs)
      .def_prop_ro("predicted_classes",
                   [](const DecodeResult& result) { return to_array(result.predicted_classes); })
      .def_ro("confusion", &DecodeResult::confusion)
      .def_ro("linear", &DecodeResult::linear);
}

DecodeResult decode_array(const FeatureArray& features, const Study& study, const Model& model,
                          const DecodeOptions& options, int n_threads, nb::handle describe,
                          nb::handle progress, nb::handle courier) {
  const FeatureView view = view_of(features, describe);
  const nb::gil_scoped_release unlock;
  return decode(view, study, model, options, execution_for(n_threads, progress),
                PythonCourier(courier).get());
}

void bind_runner(nb::module_& module) {
  nb::class_<ChunkRunner>(module, "ChunkRunner")
      .def(
          "__init__",
          [](ChunkRunner* self, const FeatureArray& features, const nb::bytes& plan,
             const Model& model) {
            const FeatureView view = view_of(features);
            const std::string_view bytes = view_of(plan);
            const nb::gil_scoped_release unlock;
            new (self) ChunkRunner(view, bytes, model);
          },
          nb::arg("features").noconvert(), nb::arg("plan"), nb::arg("model"),
          nb::keep_alive<1, 2>(), nb::keep_alive<1, 4>())
      .def("run", [](const ChunkRunner& runner, const Ticket& ticket, int n_threads,
                     nb::handle progress) {
        return bytes_from([&] { return runner.run(ticket, execution_for(n_threads, progress)); });
      });
}

}  // namespace

void bind_decode(nb::module_& module) {
  bind_options(module);
  bind_plan(module);
  bind_result(module);
  bind_runner(module);
  module.def("decode", decode_array, nb::arg("features").noconvert(), nb::arg("study"),
             nb::arg("model"), nb::arg("options"), nb::arg("n_threads"), nb::arg("describe"),
             nb::arg("progress").none(), nb::arg("courier").none() = nb::none());
}

}  // namespace foldwise::python
