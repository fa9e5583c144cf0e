"""Times for a 640 x 480 frame, beside those of OWL-ViT and SGBM. Run it on a quiet machine."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from activevision.app.training.exemplars import from_model
from activevision.arrays import Image
from activevision.behaviours.binocular.attention import attended
from activevision.bench import real_time
from activevision.bench.peers import stock_owlvit
from activevision.bench.settings import Figures, Settings, loaded
from activevision.geometry.binocular import LEFT, RIGHT
from activevision.geometry.frames import Mount
from activevision.geometry.view import View
from activevision.recognition.detection import Target
from activevision.recognition.exemplar.recogniser import ExemplarRecogniser
from activevision.recognition.protocols import Glancing
from activevision.runtime.stereo import Depth, StereoFrame
from activevision.sim import table_tops
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import sweep
from activevision.sim.render.renderer import Renderer
from activevision.sim.rigs import HEAD_HARDWARE, STEREO_HEAD, built_in_rig
from activevision.sim.scene import Scene, Thing
from activevision.sim.sites import EYE_M, REGION, SITES, TABLE_CENTRE_M, WIDE
from activevision.sim.stereo_head import SPEC, StereoGimbal
from activevision.sim.workshop import workshop
from activevision.sim.world import World
from activevision.vision.depth import depth_map
from activevision.vision.epipolar import Alignment
from activevision.vision.fixation import EpipolarLines, measure
from activevision.vision.vergence_filter import VergenceFilter

T = TypeVar("T")
REPEATS, NEURAL_REPEATS, TABLES = 30, 12, 3
WORD = "pliers"  # one that no trained detector knows


def _ms(work: Callable[[T], object], item: T) -> float:
    started_s = time.perf_counter()
    work(item)
    return (time.perf_counter() - started_s) * 1000


def _median_ms(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    work(inputs[0])  # compiles
    return float(np.median([_ms(work, item) for item in inputs]))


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


def _table_top(settings: Settings, seed: int) -> tuple[StereoGimbal, Target]:
    objects = table_tops.objects(settings.stock)
    rng = np.random.default_rng(seed)
    names = rng.permutation(list(objects)).tolist()
    world = World(table_tops.table_top(rng, settings.stock, objects, names[:6], names[6:11]))
    head = built_in_rig(STEREO_HEAD, world, HEAD_HARDWARE, seed, SITES["table-top"]).stereo
    assert head
    return head, ExemplarRecogniser(names[0], from_model(objects[names[0]])).target


def _stereo_ms(head: StereoGimbal, target: Target) -> list[float]:
    """SGBM on the grey wide pair; a cycle of attention from the same pair in colour; a step of vergence."""
    wide, foveal = ([head.picture(1, side, each)() for side in (LEFT, RIGHT)] for each in (False, True))
    greys = [cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in wide]
    frame = StereoFrame(1, head.neck.true_view(1), head.vergence.state(1)[0], 0, wide[0].copy, wide[1].copy)
    matcher, goal = cv2.StereoSGBM_create(numDisparities=64), VergenceFilter(frame.vergence_rad)

    def attend(_: int) -> None:
        depth = depth_map(frame.pictures, SPEC, frame.neck, Alignment(), frame.vergence_rad)
        attended(Depth(frame, depth), target)

    def verge(step: int) -> None:
        seen = measure(foveal[0], foveal[1], EpipolarLines(), 0)
        goal.update(step / 20, frame.vergence_rad, seen.error_px / SPEC.foveal.focal_px)

    works = (lambda _: matcher.compute(*greys), attend, verge)
    return [_median_ms(work, range(REPEATS // TABLES)) for work in works]


def _neural(frames: list[Image], boosted_ms: float) -> Figures:
    """Empty without the extra."""
    if not (owlvit := stock_owlvit(WORD)):
        return {}
    ours, joined = loaded(WORD, "neural"), loaded("hammer", "boosted+neural")
    assert isinstance(ours, Glancing) and isinstance(joined, Glancing)
    works = {"owlvit": owlvit, "neural": ours.glance, "joined": joined.glance, "neural_still": ours.detect}
    # By turns, so that a machine that slows down does so for all.
    rounds_ms = [[_ms(work, bgr) for work in works.values()] for bgr in frames[:1] + frames]
    means_ms = dict(zip(works, np.mean(rounds_ms[1:], axis=0).tolist(), strict=True))
    return {
        **{f"{name}_ms": ms for name, ms in means_ms.items()},
        "boosted_vs_owlvit": means_ms["owlvit"] / boosted_ms,
        "neural_vs_owlvit": means_ms["owlvit"] / means_ms["neural"],
    }


def run(settings: Settings) -> Figures:
    seeds = replace(settings, rooms=TABLES).room_seeds(0)
    rng, boosted = np.random.default_rng(seeds[0]), loaded("hammer", "boosted")
    dense = Renderer(_dense_table(settings, rng))
    table_views = [
        View.looking_at(WIDE, EYE_M, TABLE_CENTRE_M + rng.normal(0, 0.03, 3)) for _ in range(REPEATS)
    ]
    room = Renderer(workshop(rng, settings.stock, []))
    frames = [
        room.picture(View.of(WIDE, Mount(EYE_M), pan_rad, sum(REGION.tilt_rad) / 2))
        for pan_rad in np.linspace(*REGION.pan_rad, NEURAL_REPEATS)
    ]
    tables = [_table_top(settings, seed) for seed in seeds]
    sgbm_ms, attention_ms, vergence_ms = np.mean([_stereo_ms(*table) for table in tables], axis=0).tolist()
    render_ms, scan_ms = _median_ms(dense.picture, table_views), _median_ms(boosted.detect, frames)
    return {
        "triangles": len(dense.packed.faces),
        "render_ms": render_ms,
        "scan_ms": scan_ms,
        "attention_ms": attention_ms,
        "vergence_ms": vergence_ms,
        "sgbm_ms": sgbm_ms,
        "attention_vs_sgbm": sgbm_ms / attention_ms,
        "vergence_vs_sgbm": sgbm_ms / vergence_ms,
        "render_vs_sgbm": sgbm_ms / render_ms,
        **real_time.rates(*tables[0], boosted),
        **_neural(frames, scan_ms),
    }
