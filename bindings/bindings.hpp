#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "foldwise/inference/adjacency.hpp"
#include "foldwise/preprocess/features.hpp"
#include "foldwise/runtime/parallel.hpp"

namespace foldwise::python {

namespace nb = nanobind;

using FeatureArray = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using IndexArray = Eigen::Matrix<Index, Eigen::Dynamic, 1>;
using EdgeArray = Eigen::Matrix<Index, Eigen::Dynamic, 2, Eigen::RowMajor>;

/// A view of a float32 or float64 array with any strides. The caller keeps `describe` alive, if it
/// gives that function from a feature to its name.
FeatureView view_of(const FeatureArray& array, nb::handle describe = {});

/// Stops at Ctrl-C, and reports progress to a Python function unless that is None.
/// The caller releases the interpreter's lock, and keeps `progress` alive.
Execution execution_for(int n_threads, nb::handle progress);

inline IndexArray to_array(const Indices& indices) {
  return Eigen::Map<const IndexArray>(indices.data(), std::ssize(indices));
}

inline Indices to_indices(const IndexArray& array) { return {array.begin(), array.end()}; }

Edges to_edges(const EdgeArray& array);

void bind_runtime(nb::module_& module);
void bind_design(nb::module_& module);
void bind_neighborhoods(nb::module_& module);
void bind_confounds(nb::module_& module);
void bind_models(nb::module_& module);
void bind_posthoc(nb::module_& module);
void bind_inference(nb::module_& module);
void bind_information(nb::module_& module);
void bind_compare(nb::module_& module);
void bind_group(nb::module_& module);
void bind_decode(nb::module_& module);
void bind_audit(nb::module_& module);
void bind_decode_map(nb::module_& module);
void bind_encode(nb::module_& module);

}  // namespace foldwise::python
