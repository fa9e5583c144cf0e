"""Pictures, depth and labels of a scene through a pinhole. The sensor adds the lens's distortion."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.kernels import in_parallel
from activevision.sim.mesh import Model
from activevision.sim.render.raster import NEAR_M, rasterise, transform
from activevision.sim.render.shading import shade
from activevision.sim.scene import Scene, Thing

BAND_SAMPLES = 80_000  # a band's two buffers stay in the processor's cache
LAMP_DISTANCE = 12  # in radii of the scene: far enough for parallel shadows
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


class Packed:
    """The meshes and textures of several models in flat arrays. It outlives changes of pose and light."""

    def __init__(self, models: list[Model]) -> None:
        meshes = [mesh for model in models for mesh in model.meshes]
        self.owners = np.repeat(np.arange(len(models)), [len(model.meshes) for model in models])
        counts = np.array([(len(mesh.vertices_m), len(mesh.faces)) for mesh in meshes])
        ends = counts.cumsum(0)
        starts = ends - counts
        self.spans = np.stack([starts[:, 0], ends[:, 0], starts[:, 1], ends[:, 1]], axis=1)
        self.vertices_m = np.concatenate([mesh.vertices_m for mesh in meshes], dtype=np.float32)
        self.faces = np.empty((ends[-1, 1], 4), np.uint32)
        self.attributes = np.ones((ends[-1, 0], 8), np.float32)
        for index, (mesh, (v0, v1, f0, f1)) in enumerate(zip(meshes, self.spans, strict=True)):
            self.faces[f0:f1, :3], self.faces[f0:f1, 3] = mesh.faces + v0, index
            self.attributes[v0:v1, :3], self.attributes[v0:v1, 3:5] = mesh.normals, mesh.uv
            if mesh.tint is not None:
                self.attributes[v0:v1, 5:] = mesh.tint
        bounds_m = np.stack(
            [f.reduceat(self.vertices_m, starts[:, 0]) for f in (np.minimum, np.maximum)], axis=1
        )
        self.corners_m = bounds_m[:, _CORNERS, np.arange(3)]
        self._materials = [mesh.material for mesh in meshes]

    @cached_property
    def paint(self) -> tuple[Array, Array, Array]:
        """Textures, finishes and texels, as `shade` takes them. Depth and labels need none of it."""
        distinct = list(dict.fromkeys(self._materials))
        starts = itertools.accumulate((len(material.mipmaps[1]) for material in distinct), initial=0)
        offsets = dict(zip(distinct, starts, strict=False))
        return (
            np.array([(offsets[material], material.mipmaps[0]) for material in self._materials]),
            np.array([(material.gloss, material.metal) for material in self._materials], float),
            np.concatenate([material.mipmaps[1] for material in distinct]),
        )


@dataclass(frozen=True, eq=False)
class Truth:
    depth_m: Array  # along the optical axis; infinite where nothing is
    labels: Array  # index into the scene's things, or -1


def _projection(view: View, samples: int) -> Array:
    """(3, 4) from the world to a grid with `samples` points a pixel along each side."""
    focal, (x, y) = view.lens.focal_px * samples, (view.lens.centre_px + 0.5) * samples - 0.5
    turned = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]) @ view.world_from_camera.T
    return np.column_stack([turned, -turned @ view.position_m])


class Renderer:
    """Draws one state of a scene. Safe to call from several threads."""

    def __init__(self, scene: Scene, packed: Packed | None = None, shadow_px: int = 2048) -> None:
        self.scene = scene
        self.packed = packed or Packed([thing.model for thing in scene.things])
        self._shadow_px = shadow_px
        poses = np.tile(np.eye(4), (len(scene.things), 1, 1))
        poses[:, :3, :3] = [thing.world_from_model for thing in scene.things]
        poses[:, :3, 3] = [thing.position_m for thing in scene.things]
        self._world_from_mesh = poses[self.packed.owners]
        self._corners_m = self.packed.corners_m @ self._world_from_mesh[:, :3, :3].mT
        self._corners_m += self._world_from_mesh[:, None, :3, 3]
        self._present = np.array([thing.present for thing in scene.things])[self.packed.owners]

    def moved(self, things: tuple[Thing, ...]) -> "Renderer":
        """The same models elsewhere, under the old shadows: drawing those anew would double the cost."""
        renderer = Renderer(Scene(things, self.scene.light), self.packed)
        vars(renderer)["_shadow"] = self._shadow
        return renderer

    def picture(self, view: View) -> Image:
        """Lit, shadowed, and anti-aliased with four samples a pixel."""
        packed, light = self.packed, self.scene.light
        lamp, shadow = self._shadow
        towards = np.array(light.towards) / np.linalg.norm(light.towards)
        axes = np.array([towards, [0, 0, 1]]) @ view.world_from_camera
        lighting = np.vstack([axes, np.outer([light.direct, light.ambient], light.tint_bgr)])
        lamp_from_camera = lamp @ np.block(
            [[view.world_from_camera, view.position_m[:, None]], [np.eye(4)[3]]]
        )
        turns = view.world_from_camera.T @ self._world_from_mesh[:, :3, :3]
        surfaces = (packed.faces, packed.attributes, turns, *packed.paint)
        bgr = np.empty((view.lens.height_px, view.lens.width_px, 3), np.uint8)

        def paint(points: Array, top: int, nearness: Array, nearest: Array) -> None:
            focal = 2 * view.lens.focal_px
            shade(points, *surfaces, shadow, lamp_from_camera, lighting, focal, top, nearness, nearest, bgr)

        self._draw(view, 2, self._present, paint)
        return bgr

    def truth(self, view: View, samples: int = 1) -> Truth:
        nearness, nearest = self._buffers(view, samples, self._present)
        labels, hit = np.full_like(nearest, -1), nearest >= 0
        labels[hit] = self.packed.owners[self.packed.faces[nearest[hit], 3]]
        return Truth(np.divide(1, nearness, out=np.full_like(nearness, np.inf), where=nearness > 0), labels)

    @cached_property
    def _shadow(self) -> tuple[Array, Array]:
        """The lamp's projection, and 1 / depth as the lamp sees it."""
        casters = (
            np.array([thing.casts_shadow for thing in self.scene.things])[self.packed.owners] & self._present
        )
        corners_m = self._corners_m[casters if casters.any() else slice(None)].reshape(-1, 3)
        centre_m = (corners_m.min(0) + corners_m.max(0)) / 2
        radius_m = np.linalg.norm(corners_m - centre_m, axis=1).max()
        towards = np.array(self.scene.light.towards) / np.linalg.norm(self.scene.light.towards)
        lens = Lens(self._shadow_px, self._shadow_px, 2 * math.asin(1 / LAMP_DISTANCE))
        view = View.looking_at(lens, centre_m + towards * radius_m * LAMP_DISTANCE, centre_m)
        return _projection(view, 1), self._buffers(view, 1, casters)[0]

    def _buffers(self, view: View, samples: int, wanted: Array) -> tuple[Array, Array]:
        shape = (view.lens.height_px * samples, view.lens.width_px * samples)
        all_nearness, all_nearest = np.empty(shape, np.float32), np.empty(shape, np.int32)

        def keep(_points: Array, top: int, nearness: Array, nearest: Array) -> None:
            all_nearness[top : top + len(nearness)], all_nearest[top : top + len(nearest)] = nearness, nearest

        self._draw(view, samples, wanted, keep)
        return all_nearness, all_nearest

    def _draw(
        self, view: View, samples: int, wanted: Array, finish: Callable[[Array, int, Array, Array], None]
    ) -> None:
        """Rasterise the wanted meshes in bands of rows, and hand each band to `finish`."""
        packed, projection = self.packed, _projection(view, samples)
        width, height = view.lens.width_px * samples, view.lens.height_px * samples
        xw, yw, w = np.moveaxis(self._corners_m @ projection[:, :3].T + projection[:, 3], -1, 0)

        def between_rows(top: int, bottom: int) -> Array:
            return ~((yw < top * w).all(1) | (yw > bottom * w).all(1))

        outside = (w < NEAR_M).all(1) | (xw < 0).all(1) | (xw > width * w).all(1)
        visible = wanted & ~outside & between_rows(0, height)
        points = np.empty((len(packed.vertices_m), 5))
        transform(
            packed.vertices_m,
            packed.spans,
            projection @ self._world_from_mesh,
            np.flatnonzero(visible),
            points,
        )
        rows = max(BAND_SAMPLES // width // 2 * 2, 2)

        def band(top: int) -> None:
            shape = (min(rows, height - top), width)
            nearness, nearest = np.empty(shape, np.float32), np.empty(shape, np.int32)
            drawn = np.flatnonzero(visible & between_rows(top, top + rows))
            rasterise(points, packed.faces, packed.spans, drawn, top, nearness, nearest)
            finish(points, top, nearness, nearest)

        if height <= rows:
            band(0)
        else:
            in_parallel(band, range(0, height, rows))
