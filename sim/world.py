"""A scene that changes over time."""

import bisect
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.frames import rotation
from activevision.geometry.view import View
from activevision.sim.mesh import Material
from activevision.sim.objects.shapes import box
from activevision.sim.render.renderer import Renderer, Truth
from activevision.sim.scene import Scene, Thing
from activevision.sim.sensor import Scenery

CARDBOARD = Material(np.array([[[96, 134, 170]]], np.uint8), gloss=0.0)


class World:
    """Changes must come in order of time."""

    def __init__(self, scene: Scene) -> None:
        self._times_s: list[float] = []
        self._paths: dict[str, Callable[[float], Array]] = {}
        self._renderers = [Renderer(scene)]

    @property
    def scene(self) -> Scene:
        return self._renderers[-1].scene

    def scenery_at(self, time_s: float) -> Scenery:
        renderer = self._renderers[bisect.bisect_right(self._times_s, time_s)]
        return partial(self._moving_picture, time_s) if self._paths else renderer.picture

    def _moving_picture(self, time_s: float, view: View) -> Image:
        return self._renderer_at(time_s).picture(view)

    def _renderer_at(self, time_s: float) -> Renderer:
        renderer = self._renderers[bisect.bisect_right(self._times_s, time_s)]
        return (
            renderer.moved(tuple(self.placed(thing, time_s) for thing in renderer.scene.things))
            if self._paths
            else renderer
        )

    def placed(self, thing: Thing, time_s: float) -> Thing:
        return (
            replace(thing, position_m=self._paths[thing.name](time_s)) if thing.name in self._paths else thing
        )

    def animate(self, time_s: float, name: str, path: Callable[[float], Array]) -> None:
        """`path` gives its position at any time. A thing that moves casts no shadow."""
        self._paths[name] = path
        self._swap(time_s, replace(self.thing(name), casts_shadow=False))

    def truth(self, view: View, time_s: float = math.inf) -> Truth:
        return self._renderer_at(time_s).truth(view)

    def thing(self, name: str) -> Thing:
        return next(thing for thing in self.scene.things if thing.name == name)

    def move(self, time_s: float, name: str, position_m: Array) -> None:
        self._swap(time_s, replace(self.thing(name), position_m=position_m, present=True))

    def remove(self, time_s: float, name: str) -> None:
        self._swap(time_s, replace(self.thing(name), present=False))

    def dim(self, time_s: float, level: float) -> None:
        """`level` is a share of the light that the scene began with."""
        light = self._renderers[0].scene.light
        self._set(
            time_s,
            replace(
                self.scene, light=replace(light, direct=light.direct * level, ambient=light.ambient * level)
            ),
        )

    def occlude(self, time_s: float, name: str, eye_m: Array | None) -> None:
        """Put a carton over a thing or, given a camera's position, a card that hides it from there alone."""
        thing = self.thing(name)
        if eye_m is None:
            cover = Thing(
                f"cover of {name}",
                "cover",
                box(thing.model.size_m + 0.05, CARDBOARD),
                thing.position_m,
                thing.world_from_model,
            )
        else:
            x_m, y_m, _ = offset_m = thing.centre_m - eye_m
            side_m = 0.45 * thing.model.size_m.max()
            card = box([0.004, side_m, 1.3 * side_m], CARDBOARD).shifted([0, 0, -0.65 * side_m])
            cover = Thing(
                f"cover of {name}", "cover", card, eye_m + 0.3 * offset_m, rotation(np.arctan2(y_m, x_m))
            )
        self._set(time_s, replace(self.scene, things=(*self.scene.things, cover)))

    def _swap(self, time_s: float, changed: Thing) -> None:
        things = tuple(changed if thing.name == changed.name else thing for thing in self.scene.things)
        self._set(time_s, replace(self.scene, things=things))

    def _set(self, time_s: float, scene: Scene) -> None:
        same_models = len(scene.things) == len(self.scene.things)
        self._renderers.append(Renderer(scene, self._renderers[-1].packed if same_models else None))
        self._times_s.append(time_s)
        for renderer in self._renderers[-3:-2]:  # late video still needs the last but one
            vars(renderer).pop("_shadow", None)
