"""Calibrates one camera: a sweep at its widest, then a climb through its zoom."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.lens import Lens, magnification
from activevision.geometry.view import View
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.timing import timed_move
from activevision.hardware.driver import Axes
from activevision.hardware.unit import Unit
from activevision.vision.keypoints import Keypoints
from activevision.vision.rotations import (
    GUESSED_HFOV_RAD,
    Sweep,
    fit_sweep,
    landmarks,
    locate,
    shift_and_scale,
)

FIRST_STEP_DEG, PROBES = 2.0, 4
# In widths and heights of the view, from where the camera points. Neighbours overlap by half.
SWEEP = (
    (0.5, 0.2),
    (1, 0.2),
    (1, -0.25),
    (0.5, -0.25),
    (0, -0.25),
    (-0.5, -0.25),
    (-1, -0.25),
    (-1, 0.2),
    (-0.5, 0.2),
)
ZOOM_RATIO, FIRST_ZOOM, MOST_ZOOMS = 1.4, 0.025, 16
CHECK_STEP, CHECK_TOLERANCE = 0.15, 0.1  # of the view, and of the step
COST_S, WORST_MISS_DEG, LEAST_LOOKS = 0.08, 1.5, 5

Look = tuple[Axes, Keypoints]


@dataclass(frozen=True, eq=False)
class Calibrated:
    calibration: Calibration
    views: list[tuple[View, Keypoints]]  # in the frame of its own mount


async def _look(unit: Unit, goal: Axes, delay_s: float | None = None) -> Look:
    position, bgr = await unit.look(goal, delay_s)
    return position, await unit.compute(partial(landmarks, bgr), COST_S)


def _featureless(unit: Unit) -> InputError:
    return InputError(
        f"camera {unit.settings.name!r} needs calibrating, but its picture does not show it turning;"
        " point it at a lit scene with varied detail, and run `activevision calibrate`"
    )


def _inward(unit: Unit, start: Axes, step: Array) -> Axes:
    """This step from the start or, where a limit is in the way, its opposite."""
    ahead = np.array(unit.limited(Axes(*(start + step))))
    return Axes(*np.where(np.isclose(ahead, start + step), ahead, start - step).tolist())


async def behaves_as(unit: Unit, calibration: Calibration) -> bool:
    """Whether a small move shifts the picture as it should. A blank scene gets the benefit of the doubt."""
    unit.adopt(calibration)
    async with unit.returning() as home:
        start, known = await _look(unit, home, 0)
        before = calibration.pose(start)
        step_deg = CHECK_STEP * math.degrees(before.hfov_rad)
        position, seen = await _look(unit, _inward(unit, start, np.array([step_deg, step_deg, 0])))
        told = calibration.pose(position)
        found = await unit.compute(partial(locate, known, before, unit.lens(calibration), seen), COST_S)
        await unit.look(start, 0)
    if found is None:  # pictures that overlap, and that no turn of this lens explains, do tell
        return shift_and_scale(known, seen, unit.lens(calibration)) is None
    return math.degrees(
        math.dist((found.pan_rad, found.tilt_rad), (told.pan_rad, told.tilt_rad))
    ) < CHECK_TOLERANCE * step_deg * math.sqrt(2)


async def calibrate_camera(unit: Unit) -> Calibrated:
    """The camera is left where it was, even if this fails."""
    if unit.compass or not unit.steering.moves:
        return await _as_it_is(unit)
    async with unit.returning() as home:
        calibrated = await _swept(unit, home)
        await unit.look(home, 0)
    return calibrated


async def _swept(unit: Unit, home: Axes, may_reshape: bool = True) -> Calibrated:
    guess = Lens(*unit.size_px, GUESSED_HFOV_RAD)
    start, known = await _look(unit, home._replace(zoom=0))
    view_units = await _view_in_units(unit, start, known, guess)
    await unit.look(start)
    goals = [Axes(*(start + np.r_[view_units * share, 0]).tolist()) for share in SWEEP]
    delay_s, speed = await timed_move(
        unit, max(goals[1], goals[-2], key=lambda goal: abs(unit.limited(goal).pan - start.pan))
    )
    looks = [(start, known), *[await _look(unit, goal, delay_s) for goal in goals]]
    sweep, looks, (pan_scale, pan_offset_deg), (tilt_scale, tilt_offset_deg) = await unit.compute(
        partial(_fitted, unit, looks, guess, view_units), 10 * COST_S
    )
    if sweep.pixel_aspect != 1 and may_reshape:
        unit.video.square(unit.video.view_aspect * sweep.pixel_aspect)
        return await _swept(unit, home, False)
    calibration = Calibration(
        sent_aspect=unit.video.sent_aspect,
        view_aspect=unit.video.view_aspect,
        widest_deg=math.degrees(sweep.lens.hfov_rad),
        pan_scale=pan_scale,
        tilt_scale=tilt_scale,
        tilt_offset_deg=tilt_offset_deg,
        distortion=sweep.lens.distortion,
        video_delay_s=delay_s,
        speed_deg_s=max(speed * abs(pan_scale), 1),
    )
    views = [
        (View.of(sweep.lens, Mount(), pan_rad - math.radians(pan_offset_deg), tilt_rad), seen)
        for (pan_rad, tilt_rad), (_, seen) in zip(sweep.angles_rad, looks, strict=True)
    ]
    return Calibrated(await _with_zoom(unit, calibration, views), views)


def _fitted(
    unit: Unit, looks: list[Look], guess: Lens, view_units: Array
) -> tuple[Sweep, list[Look], Array, Array]:
    """The sweep, the looks that it kept, and the lines from pan's and tilt's readings to true degrees.

    Tiles can match one tile out. Such a picture disagrees with its reading, and the fit is made without it.
    """
    from scipy.stats import siegelslopes  # slow to import, and most runs never calibrate

    while len(looks) >= LEAST_LOOKS:
        told = np.array([position for position, _ in looks])[:, :2]
        sweep = fit_sweep([seen for _, seen in looks], guess, told / view_units)
        if sweep is None or (np.ptp(told, axis=0) < 0.2 * view_units).any():
            break
        true_deg = np.degrees(sweep.angles_rad)
        if (good := np.isfinite(true_deg[:, 0])).all():
            lines = np.array([siegelslopes(true_deg[:, axis], told[:, axis]) for axis in (0, 1)])
            good = (np.abs(told * lines[:, 0] + lines[:, 1] - true_deg) < WORST_MISS_DEG).all(1)
        if good.all():
            return (
                sweep,
                looks,
                np.polyfit(told[:, 0], true_deg[:, 0], 1),
                np.polyfit(told[:, 1], true_deg[:, 1], 1),
            )
        looks = list(itertools.compress(looks, good))
    raise _featureless(unit)


async def _as_it_is(unit: Unit) -> Calibrated:
    if (calibration := unit.nominal()) is None:
        raise InputError(
            f"the fixed camera {unit.settings.name!r} cannot measure its own lens;"
            f" give it hfov_deg in a rig file"
        )
    position, seen = await _look(unit, await unit.steering.read(), 0)
    pose = calibration.pose(position)
    return Calibrated(
        calibration, [(View.of(unit.lens(calibration), Mount(), pose.pan_rad, pose.tilt_rad), seen)]
    )


async def _view_in_units(unit: Unit, start: Axes, known: Keypoints, lens: Lens) -> Array:
    """The view's width and height in the camera's own degrees, which may be far from true ones."""
    step, size_px = np.full(2, FIRST_STEP_DEG), np.array(unit.size_px)
    for _ in range(PROBES):
        position, seen = await _look(unit, _inward(unit, start, np.r_[step, 0]))
        if (moved := shift_and_scale(known, seen, lens)) is None:
            step /= 4
        elif ((shares := np.abs(moved[0]) / size_px) > 0.015).all():
            return np.abs(np.subtract(position, start)[:2]) / shares
        else:
            step *= np.where(shares > 0.015, 1, 5)
    raise _featureless(unit)


async def _with_zoom(
    unit: Unit, calibration: Calibration, views: list[tuple[View, Keypoints]]
) -> Calibration:
    """Zoom that could not be measured, for want of detail, is not used later."""
    rays = np.vstack([view.rays(seen.pixels[:400]) for view, seen in views])
    busiest = rays[np.argmax((cdist(rays, rays) < math.radians(2)).sum(1))]
    goal = calibration.axes(Pose(*Mount().aim(busiest), calibration.hfov_rad[0]))
    position, known = await _look(unit, goal, calibration.video_delay_s)
    pose, lens, step = calibration.pose(position), unit.lens(calibration), FIRST_ZOOM
    zooms, magnifications = [position.zoom], [1.0]
    for _ in range(MOST_ZOOMS):
        # Each step turns towards the most detail, which the next one magnifies.
        spots = View.of(replace(lens, hfov_rad=pose.hfov_rad), Mount(), pose.pan_rad, pose.tilt_rad).rays(
            known.pixels
        )
        if len(zooms) > 1 and len(spots):
            goal = calibration.axes(
                Pose(
                    *Mount().aim(spots[np.argmax((cdist(spots, spots) < pose.hfov_rad / 5).sum(1))]),
                    lens.hfov_rad,
                )
            )
        zoom = 1 if zooms[-1] + 1.3 * step > 1 else zooms[-1] + step
        position, seen = await _look(unit, goal._replace(zoom=zoom), calibration.video_delay_s)
        found = await unit.compute(partial(locate, known, pose, lens, seen), COST_S)
        if found is None or position.zoom <= zooms[-1]:
            step /= 2
            if step < FIRST_ZOOM / 2 or position.zoom <= zooms[-1]:
                break
            continue
        ratio = magnification(pose.hfov_rad, found.hfov_rad)
        if ratio > 1.02:
            zooms.append(position.zoom)
            magnifications.append(magnifications[-1] * ratio)
            pose, known = found, seen
        if zoom == 1:
            break
        step *= float(np.clip(math.log(ZOOM_RATIO) / math.log(max(ratio, 1.001)), 0.4, 3))
    return calibration.changed(zooms=zooms, magnifications=magnifications)
