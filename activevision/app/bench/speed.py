"""Median times for a 640 x 480 frame. Run it on a quiet machine."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from activevision.app.bench.settings import Figures, Settings
from activevision.geometry.frames import Mount
from activevision.geometry.view import View
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import sweep
from activevision.sim.render.renderer import Renderer
from activevision.sim.scene import Scene, Thing
from activevision.sim.sites import EYE_M, REGION, TABLE_CENTRE_M, WIDE
from activevision.sim.workshop import workshop

T = TypeVar("T")
REPEATS = 30


def _median_ms(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    work(inputs[0])  # compiles
    times_s = []
    for item in inputs:
        started_s = time.perf_counter()
        work(item)
        times_s.append(time.perf_counter() - started_s)
    return float(np.median(times_s)) * 1000


def _dense_table(settings: Settings, rng: np.random.Generator) -> Scene:
    """400,000 triangles of textured vases on a table, all in view."""
    along = np.linspace(0, math.pi, 38)[1:-1]
    radius_m = 0.07 * np.sin(along)
    stations = np.column_stack([-0.12 * np.cos(along), 0 * along, radius_m, radius_m])
    vases = [sweep(stations, materials.printed(rng, 512), sides=104).at_rest() for _ in range(50)]
    spots_m = [
        TABLE_CENTRE_M + np.array([x, y, 0])
        for x in np.linspace(-0.36, 0.36, 5)
        for y in np.linspace(-0.9, 0.9, 10)
    ]
    fixed = [
        Thing(f"vase {i}", "vase", vase, spot_m)
        for i, (vase, spot_m) in enumerate(zip(vases, spots_m, strict=True))
    ]
    return workshop(rng, settings.stock, [], 0, "table", fixed)


def run(settings: Settings) -> Figures:
    rng = np.random.default_rng(settings.room_seeds(1)[0])
    dense = Renderer(_dense_table(settings, rng))
    table_views = [
        View.looking_at(WIDE, EYE_M, TABLE_CENTRE_M + rng.normal(0, 0.03, 3)) for _ in range(REPEATS)
    ]
    room = Renderer(workshop(rng, settings.stock, []))
    pans_rad = np.linspace(*REGION.pan_rad, REPEATS)
    frames = [
        room.picture(View.of(WIDE, Mount(EYE_M), pan_rad, sum(REGION.tilt_rad) / 2)) for pan_rad in pans_rad
    ]
    return {
        "triangles": len(dense.packed.faces),
        "render_ms": _median_ms(dense.picture, table_views),
        "scan_ms": _median_ms(settings.recogniser.detect, frames),
    }
