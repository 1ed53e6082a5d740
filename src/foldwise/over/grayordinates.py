"""A searchlight through CIFTI data: discs on the cortex, and spheres inside other structures."""

from functools import partial
from typing import Any

import numpy as np

from foldwise import _core
from foldwise.errors import InputError
from foldwise.io.cifti import brain_axis
from foldwise.io.meshes import mesh_parts, read_mesh
from foldwise.layout import Layout
from foldwise.over.adjacency import distinct_links, links_of
from foldwise.over.cover import Cover


def grayordinate_cover(layout: Layout, cells: Layout, radius: float, mesh: Any) -> Cover:
    brain = brain_axis(layout.attrs["cifti"])
    meshes = [] if mesh is None else mesh_parts(mesh)
    if len(meshes) != len(brain.nvertices):
        raise InputError(
            f"These grayordinates lie on {len(brain.nvertices)} surfaces, and a searchlight needs "
            "the midthickness file of each, left before right, as mesh=."
        )
    surfaces = dict(zip(sorted(brain.nvertices), meshes, strict=True))
    sizes, members, links = [], [], []
    for name, span, structure in brain.iter_structures():
        if name in surfaces:
            points, adjacent = read_mesh(surfaces[name], brain.nvertices[name])
            sites, around = structure.vertex, partial(_core.discs_on_mesh, points, adjacent)
            n_sites, pairs = len(points), links_of(adjacent)
        else:
            shape, steps = brain.volume_shape, brain.affine[:3, :3]
            sites = np.ravel_multi_index(structure.voxel.T, shape)
            around = partial(_core.spheres_on_grid, shape, steps)
            own, step = np.sort(sites), np.linalg.norm(steps, axis=0).max()
            n_sites, pairs = int(np.prod(shape)), own[links_of(around(own, own, step))]
        first = span.start
        features, centers = (
            np.arange(*np.searchsorted(side.places, [first, first + len(sites)]))
            for side in (layout, cells)
        )
        features = features[np.argsort(sites[layout.places[features] - first])]
        lists = around(
            sites[layout.places[features] - first], sites[cells.places[centers] - first], radius
        )
        sizes.append(np.diff(lists.starts))
        members.append(features[lists.features])
        at_site = np.full(n_sites, -1)
        at_site[sites] = first + np.arange(len(sites))
        links.append(at_site[pairs][(at_site[pairs] >= 0).all(axis=1)])
    size, member, link = map(np.concatenate, (sizes, members, links))
    ascending = np.lexsort((member, np.repeat(np.arange(len(size)), size)))
    return Cover(
        tuple(layout.axes),
        _core.FeatureLists(np.r_[0, np.cumsum(size)], member[ascending]),
        cells,
        f"discs on the cortex and spheres below it, of radius {radius:g} mm",
        distinct_links(link[:, 0], link[:, 1], len(brain)),
    )
