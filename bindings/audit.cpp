#include "foldwise/analysis/audit.hpp"

#include "courier.hpp"
#include "foldwise/analysis/simulate.hpp"
#include "foldwise/design/isolating_folds.hpp"

namespace foldwise::python {
namespace {

void bind_controls(nb::module_& module) {
  nb::class_<Controls>(module, "Controls")
      .def_ro("none", &Controls::none)
      .def_ro("confound_only", &Controls::confound_only)
      .def_ro("whole_data", &Controls::whole_data)
      .def_ro("counterbalanced", &Controls::counterbalanced)
      .def_ro("foldwise", &Controls::foldwise)
      .def_prop_ro("kept", [](const Controls& controls) { return to_array(controls.kept); });
  nb::class_<OutputControl>(module, "OutputControl")
      .def_ro("unique_to_predictions", &OutputControl::unique_to_predictions)
      .def_ro("unique_to_confounds", &OutputControl::unique_to_confounds)
      .def_ro("shared", &OutputControl::shared)
      .def_ro("partial", &OutputControl::partial);
  nb::class_<ConfounderTest>(module, "ConfounderTest")
      .def_ro("r2", &ConfounderTest::r2)
      .def_ro("p_value", &ConfounderTest::p_value);
  nb::class_<OutputChecks>(module, "OutputChecks")
      .def_ro("confounds", &OutputChecks::confounds)
      .def_ro("control", &OutputChecks::control)
      .def_prop_ro("partial", [](const OutputChecks& checks) { return checks.tests.partial; })
      .def_prop_ro("full", [](const OutputChecks& checks) { return checks.tests.full; });
  module.def("check_outputs", [](const Study& study, const Matrix& predictions,
                                 Index n_permutations, std::uint64_t seed, int n_threads) {
    const Execution execution = execution_for(n_threads, Py_None);
    const nb::gil_scoped_release unlock;
    return check_outputs(study, predictions, n_permutations, seed, execution);
  });
  nb::class_<IsolatingFolds>(module, "IsolatingFolds")
      .def_ro("splits", &IsolatingFolds::splits)
      .def_ro("dependence", &IsolatingFolds::dependence);
  module.def("isolate_confounds",
             [](const Study& study, Index n_folds, double test_share, std::uint64_t seed) {
               const Execution execution = execution_for(0, Py_None);
               const nb::gil_scoped_release unlock;
               IsolatingFolds folds;
               execute(execution, [&] {
                 folds = isolate_confounds(complete_rows(study, study.n_rows()).study, n_folds,
                                           test_share, seed);
               });
               return folds;
             });
}

void bind_simulation(nb::module_& module) {
  nb::enum_<LabelDraw>(module, "LabelDraw")
      .value("balanced", LabelDraw::balanced)
      .value("random", LabelDraw::random);
  nb::class_<SimulationOptions>(module, "SimulationOptions")
      .def(nb::init<>())
      .def_rw("n_samples", &SimulationOptions::n_samples)
      .def_rw("n_features", &SimulationOptions::n_features)
      .def_rw("n_datasets", &SimulationOptions::n_datasets)
      .def_rw("n_classes", &SimulationOptions::n_classes)
      .def_rw("labels", &SimulationOptions::labels)
      .def_rw("effect", &SimulationOptions::effect)
      .def_rw("folds", &SimulationOptions::folds)
      .def_rw("stratify", &SimulationOptions::stratify)
      .def_rw("standardize", &SimulationOptions::standardize)
      .def_rw("metric", &SimulationOptions::metric)
      .def_rw("level", &SimulationOptions::level)
      .def_rw("seed", &SimulationOptions::seed);
  nb::class_<Simulation>(module, "Simulation")
      .def_ro("metric", &Simulation::metric)
      .def_ro("chance", &Simulation::chance)
      .def_ro("scores", &Simulation::scores)
      .def_ro("null_scores", &Simulation::null_scores)
      .def_ro("mean", &Simulation::mean)
      .def_ro("spread", &Simulation::spread)
      .def_ro("threshold", &Simulation::threshold)
      .def_ro("power", &Simulation::power);
  module.def(
      "simulate_null",
      [](const Model& model, const SimulationOptions& options, int n_threads, nb::handle progress) {
        const nb::gil_scoped_release unlock;
        return simulate_null(model, options, execution_for(n_threads, progress));
      },
      nb::arg("model"), nb::arg("options"), nb::arg("n_threads"), nb::arg("progress").none());
}

AuditResult audit_array(const FeatureArray& features, const Study& study, const Model& model,
                        const DecodeOptions& options, bool has_data, const Confounds& columns,
                        const Model& plain_model, int n_threads, nb::handle describe,
                        nb::handle progress, nb::handle courier) {
  const auto view = has_data ? std::optional(view_of(features, describe)) : std::nullopt;
  const nb::gil_scoped_release unlock;
  return audit(view, study, model, {options, columns, &plain_model},
               execution_for(n_threads, progress), PythonCourier(courier).get());
}

}  // namespace

void bind_audit(nb::module_& module) {
  bind_controls(module);
  bind_simulation(module);
  nb::class_<Unchecked>(module, "Unchecked")
      .def_ro("code", &Unchecked::code)
      .def_ro("reason", &Unchecked::reason);
  nb::class_<AuditResult>(module, "AuditResult")
      .def_ro("decoding", &AuditResult::decoding)
      .def_prop_ro("findings", [](const AuditResult& result) { return result.verdict.findings; })
      .def_prop_ro("unchecked", [](const AuditResult& result) { return result.verdict.unchecked; })
      .def_ro("order", &AuditResult::order)
      .def_ro("correlations", &AuditResult::correlations)
      .def_ro("controlled", &AuditResult::controlled)
      .def_ro("controls", &AuditResult::controls)
      .def_ro("outputs", &AuditResult::outputs);
  module.def("audit", audit_array, nb::arg("features").noconvert(), nb::arg("study"),
             nb::arg("model"), nb::arg("options"), nb::arg("has_data"), nb::arg("columns"),
             nb::arg("plain_model"), nb::arg("n_threads"), nb::arg("describe"),
             nb::arg("progress").none(), nb::arg("courier").none() = nb::none());
}

}  // namespace foldwise::python
