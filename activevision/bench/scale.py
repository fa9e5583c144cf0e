"""Time and memory for a usual job and a far larger one, each in a new process. Run it on a quiet machine."""

import contextlib
import io
import math
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from activevision.app.commands import detect, find_object, keep_watching
from activevision.app.commands.options import RunOptions
from activevision.app.recognisers import load_recogniser
from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import on_rig
from activevision.app.targets import stored_path
from activevision.app.training.exemplars import from_photos
from activevision.arrays import Image
from activevision.behaviours.find_object import Request, find_objects
from activevision.bench.settings import Figures, Settings, peak_mb
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.sim.gimbal import Gimbal, Hardware
from activevision.sim.objects import materials
from activevision.sim.rigs import SimulatedRig, built_in_rig
from activevision.sim.sensor import Scenery
from activevision.sim.sites import EYE_M, REGION, TABLE_CENTRE_M, WIDE
from activevision.sim.workshop import workshop
from activevision.sim.world import World
from activevision.vision.pictures import jpeg

Work = Callable[[], object]


def _world(settings: Settings) -> World:
    """Without a hammer, so that every search runs to its end."""
    return World(workshop(np.random.default_rng(settings.room_seeds(1)[0]), settings.stock, []))


def _enlarged(scenery: Scenery, view: View) -> Image:
    """Rendering 4K would be most of the time, and is no cost of a real camera's."""
    small = scenery(replace(view, lens=view.lens.resized(WIDE.width_px)))
    return cv2.resize(small, (view.lens.width_px, view.lens.height_px))


def _search(
    settings: Settings, names: list[str], width_px: int = 640, cameras: int = 1, region: Region = REGION
) -> Work:
    world = _world(settings)
    spec = built_in_rig("ptz", world, Hardware(), 0).gimbals[0].spec
    spec = replace(spec, width_px=width_px, height_px=width_px * 9 // 16, distortion=0)
    scenery = partial(_enlarged, world.scenery_at(0))
    gimbals = [
        Gimbal(
            replace(spec, name=str(index), mount=Mount(EYE_M - [0, 0.15 * index, 0])),
            Hardware(noise=0),
            lambda _: scenery,
            Pose(0, -0.4, spec.widest_rad),
            (index,),
        )
        for index in range(cameras)
    ]

    def work() -> object:
        request = Request([load_recogniser(name) for name in names], region)
        rig = VirtualRig("", 0, SimulatedRig(gimbals, region))
        return on_rig(rig, lambda system, _: find_objects(system, request))

    return work


def _camera_px(settings: Settings, _: Path, width_px: int) -> Work:
    return _search(settings, ["hammer"], width_px)


def _cameras(settings: Settings, _: Path, count: int) -> Work:
    return _search(settings, ["hammer"], cameras=count)


def _region_deg(settings: Settings, _: Path, span_deg: int) -> Work:
    half_rad = math.radians(span_deg) / 2
    return _search(settings, ["hammer"], region=Region((-half_rad, half_rad), REGION.tilt_rad))


def _taught(settings: Settings, _: Path, count: int) -> Work:
    """All are loaded, and sought in one picture."""
    rng, names = np.random.default_rng(0), [f"card {index}" for index in range(count)]
    for name in names:
        from_photos([materials.printed(rng, 256).bgr], 0.2).save(stored_path(name, "taught"))
    bgr = _world(settings).scenery_at(0)(View.looking_at(WIDE, EYE_M, TABLE_CENTRE_M))
    bgr.flags.writeable = False
    return lambda: [each.detect(bgr) for each in [load_recogniser(name) for name in names]]


def _photos(settings: Settings, folder: Path, count: int, width_px: int = 640) -> Work:
    view = View.looking_at(WIDE.resized(width_px), EYE_M, TABLE_CENTRE_M)
    data = jpeg(_enlarged(_world(settings).scenery_at(0), view))
    for index in range(count):
        (folder / f"{index}.jpg").write_bytes(data)
    return partial(detect.run, "hammer", [folder], "auto", 0.5, True, None)


def _photo_px(settings: Settings, folder: Path, width_px: int) -> Work:
    return _photos(settings, folder, 10, width_px)


def _recording_min(settings: Settings, folder: Path, minutes: int) -> Work:
    """A patrol every six minutes is recorded, and replayed."""
    options = RunOptions(rig="ptz", seed=settings.seed, timeout_s=60.0 * minutes, record=folder / "run.mcap")

    def work() -> None:
        keep_watching.patrol(options, ["hammer"], "6m", False)
        find_object.replay(folder / "run.mcap", None, True, None)

    return work


JOBS: dict[Callable[[Settings, Path, int], Work], tuple[int, ...]] = {
    _camera_px: (640, 1920, 3840),
    _cameras: (1, 8),
    _region_deg: (36, 360),
    _taught: (10, 100),
    _photos: (100, 1000),
    _photo_px: (2560, 8000),
    _recording_min: (6, 60),
}


def _measure(
    settings: Settings, job: Callable[[Settings, Path, int], Work], size: int
) -> tuple[float, float]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        os.environ.update(ACTIVEVISION_HOME=scratch, ACTIVEVISION_NEURAL="off")
        work = job(settings, Path(scratch), size)
        started_s = time.perf_counter()
        work()
        return time.perf_counter() - started_s, peak_mb()


def run(settings: Settings) -> Figures:
    figures: Figures = {}
    cases = [(job, size) for job, sizes in JOBS.items() for size in sizes]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as worker:
        for job, size in settings.track(cases, "Jobs"):
            name = f"{job.__name__[1:]}_{size}"
            figures[f"{name}_s"], figures[f"{name}_mb"] = worker.submit(
                _measure, settings, job, size
            ).result()
    return figures
