#include "foldwise/design/neighborhoods.hpp"

#include <nanobind/stl/array.h>

#include "bindings.hpp"

namespace foldwise::python {
namespace {

Eigen::Map<const IndexArray> array_view(const Indices& indices) {
  return {indices.data(), std::ssize(indices)};
}

FeatureLists spheres(const std::array<Index, 3>& shape, const Eigen::Matrix3d& steps,
                     const IndexArray& places, const IndexArray& centers, double radius) {
  return spheres_on_grid({shape, steps}, to_indices(places), to_indices(centers), radius);
}

// The one search that can take seconds, so Ctrl-C must reach it.
FeatureLists discs(const Matrix& points, const FeatureLists& adjacent, const IndexArray& places,
                   const IndexArray& centers, double radius) {
  const nb::handle no_progress(Py_None);
  const nb::gil_scoped_release unlock;
  FeatureLists lists;
  execute(execution_for(1, no_progress), [&] {
    lists = discs_on_mesh(points, adjacent, to_indices(places), to_indices(centers), radius);
  });
  return lists;
}

}  // namespace

void bind_neighborhoods(nb::module_& module) {
  nb::class_<FeatureLists>(module, "FeatureLists")
      .def("__init__",
           [](FeatureLists* self, const IndexArray& starts, const IndexArray& features) {
             new (self) FeatureLists{to_indices(starts), to_indices(features)};
           })
      .def_prop_ro("starts", [](const FeatureLists& lists) { return array_view(lists.starts); })
      .def_prop_ro("features",
                   [](const FeatureLists& lists) { return array_view(lists.features); });
  module.def("spheres_on_grid", spheres);
  module.def("discs_on_mesh", discs);
  module.def("adjacent_vertices", [](Index n_vertices, const IndexArray& corners) {
    return adjacent_vertices(n_vertices, to_indices(corners));
  });
  module.def("points_within",
             [](const Matrix& points, double radius) { return points_within(points, radius); });
  module.def("nearest_points",
             [](const Matrix& points, Index count) { return nearest_points(points, count); });
  module.def("cross_lists", cross_lists);
}

}  // namespace foldwise::python
