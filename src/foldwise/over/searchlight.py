"""A neighbourhood around each voxel, vertex or sensor."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise import _core
from foldwise.arguments import amount, whole_number
from foldwise.errors import InputError
from foldwise.io.images import read_mask
from foldwise.io.meshes import read_mesh
from foldwise.io.sensors import positions_of
from foldwise.layout import VOLUME_AXES, Layout, millimeters_per_unit
from foldwise.over.adjacency import links_of, read_adjacency, sensor_links
from foldwise.over.cover import Cover
from foldwise.over.grayordinates import grayordinate_cover

_BEYOND_A_HEAD = 400  # millimetres


@dataclass(frozen=True, eq=False)
class Searchlight:
    """A map in which each cell decodes what lies around one voxel, vertex or sensor.

    A sensor's neighbourhood has all its times. For one at each time, use
    `over=[Searchlight(...), "time"]`.

    Parameters
    ----------
    radius : float
        In millimetres, inclusive. On a surface it is measured along the mesh's edges.
    centers : image, path or Boolean array
        The voxels or vertices to score; by default those of the data's mask. Their
        neighbourhoods still draw on the whole mask.
    mesh : path, GIFTI image, nilearn mesh, or (coordinates, triangles)
        For surface and CIFTI data; for two hemispheres, a list of two paths. A nilearn
        SurfaceImage brings its own.
    n_neighbors : int
        Instead of a radius: each sensor with this many of its nearest.
    adjacency : square matrix, or (matrix, names) as from `mne.channels.find_ch_adjacency`
        Instead of a radius: each sensor with those that its row marks.
    positions : array (sensors, 2 or 3)
        In millimetres. Epochs bring their own.
    """

    radius: float | None = None
    _: KW_ONLY
    centers: Any = None
    mesh: Any = None
    n_neighbors: int | None = None
    adjacency: Any = None
    positions: Any = None

    def _cover(self, layout: Layout) -> Cover:
        if sum(size is not None for size in (self.radius, self.n_neighbors, self.adjacency)) != 1:
            raise InputError("A searchlight needs just one of radius, n_neighbors and adjacency.")
        axes = tuple(layout.axes)
        if axes == VOLUME_AXES:
            return self._in_volume(layout)
        if axes == ("grayordinate",):
            self._refuse("grayordinates", "n_neighbors", "adjacency", "positions")
            radius = amount("radius", self.radius)
            return grayordinate_cover(layout, self._centers(layout), radius, self.mesh)
        if axes == ("vertex",) or (len(axes) == 1 and self.mesh is not None):
            return self._on_surface(layout)
        if "channel" in axes or len(axes) == 1:
            return self._among_sensors(layout, "channel" if "channel" in axes else axes[0])
        raise InputError(
            'A searchlight needs an image, a surface or a "channel" axis, but each sample has '
            f"{layout.outline()}. For other neighbourhoods, use fw.Neighborhoods."
        )

    def _in_volume(self, layout: Layout) -> Cover:
        self._refuse("volumes", "mesh", "n_neighbors", "adjacency", "positions")
        if layout.grid is None:
            raise InputError("A radius needs the voxels' size. Give X an affine attribute.")
        radius, cells = amount("radius", self.radius), self._centers(layout)
        steps = layout.grid.affine[:3, :3] * millimeters_per_unit(layout.attrs)
        unit, width = layout.attrs.get("space_unit", "mm"), np.abs(steps * layout.shape).max()
        if unit != "mm" and not 1 <= width <= 1000:
            raise InputError(
                f'The header\'s unit is "{unit}", which makes the image {width:.3g} mm wide. '
                'Correct it: image.header.set_xyzt_units("mm", "sec").'
            )
        lists = _core.spheres_on_grid(layout.shape, steps, layout.places, cells.places, radius)
        return Cover(VOLUME_AXES, lists, cells, f"spheres of radius {radius:g} mm")

    def _on_surface(self, layout: Layout) -> Cover:
        self._refuse("surfaces", "n_neighbors", "adjacency", "positions")
        mesh = layout.mesh if self.mesh is None else self.mesh
        if mesh is None:
            raise InputError(
                "These surface data have no mesh to measure distances on. "
                'Give one: fw.Searchlight(radius, mesh="midthickness.surf.gii").'
            )
        points, adjacent = read_mesh(mesh, layout.shape[0])
        radius, cells = amount("radius", self.radius), self._centers(layout)
        lists = _core.discs_on_mesh(points, adjacent, layout.places, cells.places, radius)
        cells = replace(cells, axes={"vertex": next(iter(layout.axes.values()))}, mesh=mesh)
        description = f"discs of radius {radius:g} mm along the surface"
        return Cover(tuple(layout.axes), lists, cells, description, links_of(adjacent))

    def _among_sensors(self, layout: Layout, axis: str) -> Cover:
        self._refuse("sensors", "mesh", "centers")
        cells = Layout({"channel": layout.axes[axis]}, attrs=layout.attrs)
        if self.adjacency is not None:
            lists = read_adjacency(self.adjacency, layout.axes[axis])
            return Cover((axis,), lists, cells, "each sensor with those adjacent", links_of(lists))
        positions = self._positions(layout, len(layout.axes[axis]))
        if self.n_neighbors is None:
            radius = amount("radius", self.radius)
            if self.positions is None and (reach := np.abs(positions).max()) > _BEYOND_A_HEAD:
                raise InputError(
                    f"The epochs put a sensor {reach:.0f} mm from the head's centre, so their "
                    "positions have another unit. Set a montage, or use n_neighbors= or positions=."
                )
            lists = _core.points_within(positions, radius)
            description = f"each sensor with those within {radius:g} mm"
        else:
            lists = _core.nearest_points(positions, whole_number("n_neighbors", self.n_neighbors))
            description = f"each sensor with its {self.n_neighbors} nearest"
        return Cover((axis,), lists, cells, description, sensor_links(positions))

    def _centers(self, layout: Layout) -> Layout:
        if self.centers is None:
            return layout
        return replace(layout, mask=read_mask(self.centers, "mask of centres", layout))

    def _positions(self, layout: Layout, count: int) -> NDArray[np.float64]:
        if self.positions is None:
            if (own := positions_of(layout.attrs)) is None:
                raise InputError(
                    "A searchlight needs every sensor's position, and these data lack some or "
                    "all. Set the epochs' montage, or give positions= or adjacency=. For voxels, "
                    "give X as an image."
                )
            return own
        given = np.asarray(self.positions)
        if given.dtype.kind not in "fiu" or given.shape not in ((count, 2), (count, 3)):
            raise InputError(
                f"positions must be numbers of shape ({count}, 3) or ({count}, 2), a row for "
                f"each sensor in use, but has shape {given.shape}."
            )
        return given.astype(float)

    def _refuse(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise InputError(f"{name}= does not apply to {kind}. Leave it out.")
