#include "bindings.hpp"
#include "foldwise/information/estimates.hpp"

namespace foldwise::python {
namespace {

template <class Work>
auto run(int n_threads, const Work& work) {
  const nb::gil_scoped_release unlock;
  decltype(work()) result;
  execute(execution_for(n_threads, Py_None), [&] { result = work(); });
  return result;
}

/// Binds `function`, with a last argument for the number of threads.
template <class... Arguments>
void def_threaded(nb::module_& module, const char* name, Estimates (*function)(Arguments...)) {
  module.def(name, [function](Arguments... arguments, int n_threads) {
    return run(n_threads, [&] { return function(arguments...); });
  });
}

MatrixView square_of(const MatrixView& flat, Index row, Index size) {
  return Eigen::Map<const Matrix>(flat.row(row).data(), size, size);
}

/// Each row of `covariances` is a flattened matrix.
Estimates gaussian_pids(MatrixView covariances, Index size, const Indices& sizes,
                        const InfoOptions& options) {
  const NormalPoints points = options.points(false);
  return decompose_each(covariances.rows(), std::ssize(sizes) - 1, [&](Index k) {
    return gaussian_pid(square_of(covariances, k, size), sizes, options.measure, points);
  });
}

Estimates discrete_pids(MatrixView pmfs, const Indices& shape, const InfoOptions& options) {
  return decompose_each(pmfs.rows(), std::ssize(shape) - 1,
                        [&](Index k) { return discrete_pid(pmfs.row(k), shape, options.measure); });
}

Estimates one_mixture_pid(const Vector& weights, const Matrix& means,
                          const std::vector<Matrix>& covariances, const Indices& sizes,
                          const InfoOptions& options) {
  const NormalPoints points = options.points(true);
  return decompose_each(1, std::ssize(sizes), [&](Index) {
    return mixture_pid({weights, means, covariances}, sizes, options.measure, points);
  });
}

/// Applies a function of a row to each.
template <class Function>
Estimates for_rows(MatrixView rows, const Function& function) {
  Estimates result;
  for (Index k = 0; k < rows.rows(); ++k) {
    const RowVector own = function(k);
    result.values.resize(rows.rows(), own.size());
    result.values.row(k) = own;
  }
  return result;
}

Estimates sets_r_squared(MatrixView covariances, Index size) {
  return for_rows(covariances,
                  [&](Index k) { return r_squared_of_sets(square_of(covariances, k, size)); });
}

Estimates partitions(MatrixView r_squared) {
  return for_rows(r_squared, [&](Index k) { return partition_variance(r_squared.row(k)); });
}

void bind_information_options(nb::module_& module) {
  nb::enum_<Ties>(module, "Ties")
      .value("average", Ties::average)
      .value("random", Ties::random)
      .value("ordinal", Ties::ordinal);
  nb::enum_<ClassModel>(module, "ClassModel")
      .value("gaussian", ClassModel::gaussian)
      .value("mixture", ClassModel::mixture)
      .value("sigma_points", ClassModel::sigma_points);
  nb::enum_<PidMeasure>(module, "PidMeasure")
      .value("iccs", PidMeasure::iccs)
      .value("iccs_2019", PidMeasure::iccs_2019)
      .value("iccs_independent", PidMeasure::iccs_independent)
      .value("mmi", PidMeasure::mmi)
      .value("idep", PidMeasure::idep)
      .value("imin", PidMeasure::imin);
  nb::class_<InfoOptions>(module, "InfoOptions")
      .def(nb::init<>())
      .def_rw("copula", &InfoOptions::copula)
      .def_rw("correct_bias", &InfoOptions::correct_bias)
      .def_rw("ties", &InfoOptions::ties)
      .def_rw("class_model", &InfoOptions::class_model)
      .def_rw("measure", &InfoOptions::measure)
      .def_rw("n_bins", &InfoOptions::n_bins)
      .def_rw("n_points", &InfoOptions::n_points)
      .def_rw("seed", &InfoOptions::seed);
}

}  // namespace

void bind_information(nb::module_& module) {
  bind_information_options(module);
  nb::class_<Variable>(module, "Variable")
      .def(
          "__init__",
          [](Variable* self, const FeatureArray& values, Index n_components, bool discrete,
             const IndexArray& targets, const std::string& name) {
            new (self) Variable{view_of(values), n_components, discrete, to_indices(targets), name};
          },
          nb::keep_alive<1, 2>());
  nb::class_<Estimates>(module, "Estimates")
      .def_rw("values", &Estimates::values)
      .def_ro("standard_errors", &Estimates::standard_errors)
      .def_ro("findings", &Estimates::findings);
  def_threaded(module, "copula_scores", copula_scores);
  def_threaded(module, "entropy", entropy);
  def_threaded(module, "mutual_information", mutual_information);
  def_threaded(module, "conditional_information", conditional_information);
  def_threaded(module, "coinformation", coinformation);
  def_threaded(module, "sample_pid", sample_pid);
  def_threaded(module, "gaussian_pids", gaussian_pids);
  def_threaded(module, "discrete_pids", discrete_pids);
  def_threaded(module, "mixture_pid", one_mixture_pid);
  def_threaded(module, "r_squared_of_sets", sets_r_squared);
  def_threaded(module, "partition_variance", partitions);
  module.def("node_names", [](Index n_sources) {
    std::vector<std::string> names;
    for (const Node& node : lattice(n_sources)) {
      names.push_back(node_name(node));
    }
    return names;
  });
}

}  // namespace foldwise::python
