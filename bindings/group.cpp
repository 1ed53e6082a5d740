#include "foldwise/analysis/group.hpp"

#include "bindings.hpp"
#include "foldwise/inference/bayesian_prevalence.hpp"
#include "foldwise/scoring/metrics.hpp"

namespace foldwise::python {
namespace {

using NullArray = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void bind_input(nb::module_& module) {
  nb::class_<GroupScores>(module, "GroupScores").def(nb::init<Matrix, Vector, double>());
  nb::class_<GroupOptions>(module, "GroupOptions")
      .def(nb::init<>())
      .def_rw("n_permutations", &GroupOptions::n_permutations)
      .def_rw("seed", &GroupOptions::seed)
      .def_rw("correction", &GroupOptions::correction)
      .def_rw("alpha", &GroupOptions::alpha)
      .def_rw("prevalence_threshold", &GroupOptions::prevalence_threshold)
      .def_rw("sensitivity", &GroupOptions::sensitivity)
      .def_rw("credibility", &GroupOptions::credibility);
}

void bind_results(nb::module_& module) {
  nb::class_<GroupMean>(module, "GroupMean")
      .def_ro("score", &GroupMean::score)
      .def_ro("chance", &GroupMean::chance)
      .def_ro("standard_error", &GroupMean::standard_error);
  nb::class_<SignFlipResult>(module, "SignFlipResult")
      .def_ro("t_value", &SignFlipResult::t_value)
      .def_ro("inference", &SignFlipResult::inference)
      .def_ro("n_flips", &SignFlipResult::n_flips)
      .def_ro("exhaustive", &SignFlipResult::exhaustive)
      .def_ro("findings", &SignFlipResult::findings);
  nb::class_<PrevalenceResult>(module, "PrevalenceResult")
      .def_ro("p_value", &PrevalenceResult::p_value)
      .def_ro("p_corrected", &PrevalenceResult::p_corrected)
      .def_ro("p_prevalence", &PrevalenceResult::p_prevalence)
      .def_ro("p_prevalence_corrected", &PrevalenceResult::p_prevalence_corrected)
      .def_ro("lower_bound", &PrevalenceResult::lower_bound)
      .def_ro("lower_bound_corrected", &PrevalenceResult::lower_bound_corrected)
      .def_ro("typical_score", &PrevalenceResult::typical_score)
      .def_ro("greatest_bound", &PrevalenceResult::greatest_bound)
      .def_ro("n_draws", &PrevalenceResult::n_draws)
      .def_ro("exhaustive", &PrevalenceResult::exhaustive)
      .def_ro("findings", &PrevalenceResult::findings);
  nb::class_<BayesianResult>(module, "BayesianResult")
      .def_ro("n_significant", &BayesianResult::n_significant)
      .def_ro("prevalence", &BayesianResult::prevalence)
      .def_ro("lower_bound", &BayesianResult::lower_bound)
      .def_ro("interval_low", &BayesianResult::interval_low)
      .def_ro("interval_high", &BayesianResult::interval_high)
      .def_ro("log_odds", &BayesianResult::log_odds)
      .def_ro("n_significant_against", &BayesianResult::n_significant_against)
      .def_ro("difference", &BayesianResult::difference)
      .def_ro("difference_low", &BayesianResult::difference_low)
      .def_ro("difference_high", &BayesianResult::difference_high)
      .def_ro("probability_greater", &BayesianResult::probability_greater);
}

SignFlipResult sign_flips(const GroupScores& group, const EdgeArray& edges,
                          const GroupOptions& options, int n_threads, nb::handle progress) {
  const nb::gil_scoped_release unlock;
  return group_sign_flips(group, to_edges(edges), options, execution_for(n_threads, progress));
}

PrevalenceResult prevalence(const GroupScores& group, const std::vector<NullArray>& arrays,
                            const GroupOptions& options, int n_threads, nb::handle progress) {
  std::vector<MatrixView> nulls;
  nulls.reserve(arrays.size());
  for (const NullArray& array : arrays) {
    nulls.emplace_back(Eigen::Map<const Matrix>(array.data(), static_cast<Index>(array.shape(0)),
                                                static_cast<Index>(array.shape(1))));
  }
  const nb::gil_scoped_release unlock;
  return group_prevalence(group, nulls, options, execution_for(n_threads, progress));
}

BayesianResult bayesian(const Matrix& p_values, const Matrix& against,
                        const GroupOptions& options) {
  const nb::gil_scoped_release unlock;
  return group_bayesian(p_values, against, options, execution_for(1, Py_None));
}

}  // namespace

void bind_group(nb::module_& module) {
  bind_input(module);
  bind_results(module);
  module.def("direction_of", direction_of);
  module.def("group_mean", group_mean);
  module.def("group_sign_flips", sign_flips, nb::arg("group"), nb::arg("edges"), nb::arg("options"),
             nb::arg("n_threads"), nb::arg("progress").none());
  module.def("group_prevalence", prevalence, nb::arg("group"), nb::arg("nulls"), nb::arg("options"),
             nb::arg("n_threads"), nb::arg("progress").none());
  module.def("group_bayesian", bayesian);
  module.def("prevalence_posterior",
             [](Index n_significant, Index n_participants, double alpha, double sensitivity) {
               return binned({n_significant, n_participants, alpha, sensitivity});
             });
}

}  // namespace foldwise::python
