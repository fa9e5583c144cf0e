"""Training pictures of whole rendered rooms, with the positives' true silhouettes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from activevision.arrays import Image
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.training.cutouts import Silhouette, Staged
from activevision.recognition.training.synthesis import HEIGHT, WIDTH
from activevision.sim.mesh import Model
from activevision.sim.render.renderer import Renderer
from activevision.sim.scene import Scene, Thing
from activevision.sim.stock import Stock
from activevision.sim.studio import axis_in_picture
from activevision.sim.workshop import workshop

EMPTY_VIEWS, WIDE_VIEWS, CLOSE_VIEWS = 6, 7, 11


def stage(
    stock: Stock, models: Sequence[Model], upright: bool, rng: Generator
) -> tuple[list[Image], list[Staged]]:
    """Views of one room without the models, and with them."""
    scene = workshop(
        rng, stock, [], extras=[Thing(f"positive {i}", "positive", m) for i, m in enumerate(models)]
    )
    full = Renderer(scene)
    empty = Renderer(
        replace(scene, things=tuple(replace(t, present=t.kind != "positive") for t in scene.things)),
        full.packed,
    )
    alone = {index: Renderer(Scene((t,))) for index, t in enumerate(scene.things) if t.kind == "positive"}
    loose = [thing for thing in scene.things if thing.name.startswith(("positive", "clutter"))]
    size_m = float(np.median([model.size_m.max() for model in models] or [0.3]))

    def view(close: bool) -> View:
        eye_m, point_m = rng.uniform([-0.5, -1, 1.8], [0.8, 1.5, 3]), loose[rng.integers(len(loose))].centre_m
        focal_px = (
            rng.uniform(*((110, 220) if close else (42, 80))) * np.linalg.norm(point_m - eye_m) / size_m
        )
        return View.looking_at(
            Lens(WIDTH, HEIGHT, 2 * math.atan(WIDTH / 2 / max(focal_px, 400))), eye_m, point_m
        )

    def staged(close: bool) -> Staged:
        seen = view(close)
        labels, silhouettes = full.truth(seen).labels, []
        for index in alone.keys() & set(np.flatnonzero(np.bincount(labels.ravel() + 1) > 12) - 1):
            thing, mask = scene.things[index], alone[index].truth(seen).labels == 0
            whole = seen.sees(thing.vertices_m()).all()
            visible = np.count_nonzero(labels == index) / mask.sum() if whole else 0
            silhouettes.append(Silhouette(mask, *axis_in_picture(seen, thing, upright), visible))
        return Staged(full.picture(seen), silhouettes, close)

    views = [staged(index < CLOSE_VIEWS) for index in range(WIDE_VIEWS + CLOSE_VIEWS)] if alone else []
    return [empty.picture(view(index % 2 == 0)) for index in range(EMPTY_VIEWS)], views
