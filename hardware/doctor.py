"""Tries each thing that a camera claims, and believes only the picture."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array
from activevision.errors import DeviceError, InputError
from activevision.geometry.lens import Lens
from activevision.hardware.bursts import SLOW
from activevision.hardware.calibration.camera import behaves_as
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.timing import timed_move
from activevision.hardware.driver import Axes, Move, Refused
from activevision.hardware.trial import shows_detail
from activevision.hardware.unit import Unit
from activevision.runtime.stillness import LONGEST_DELAY_S
from activevision.vision.rotations import GUESSED_HFOV_RAD, landmarks, shift_and_scale

STEP_DEG, DRIVE_S, FRAMES_TIMED = 4.0, 0.4, 6


@dataclass(frozen=True)
class Check:
    name: str
    works: bool
    detail: str = ""  # what was measured, or what to do


async def _shown(unit: Unit, move: Callable[[], Awaitable[object]]) -> tuple[Array, float]:
    """How far the picture shifted, in pixels, and how much it was magnified."""
    before = await unit.picture()
    await move()
    await trio.sleep(0.5)
    after = await unit.settled(partial(np.asarray, before), 0.4)
    lens = Lens(*unit.size_px, GUESSED_HFOV_RAD)
    moved = await unit.compute(lambda: shift_and_scale(landmarks(before), landmarks(after), lens), 0.2)
    return moved or (np.full(2, lens.width_px), 1.0)  # it left the view altogether


async def _try_move(unit: Unit, kind: Move, sign: int) -> Check:
    steering, name = unit.steering, f"{kind} moves"
    if kind not in steering.driver.facts.moves or (unit.compass and kind != "continuous"):
        return Check(name, False, "not offered; another kind is used")
    here = await steering.read()
    moves = {
        "absolute": partial(
            steering.driver.go_to, unit.limited(here._replace(pan=here.pan + sign * STEP_DEG))
        ),
        "relative": partial(steering.driver.go_by, Axes(sign * STEP_DEG, 0, 0)),
        "continuous": partial(steering.run_motors, np.array([sign * SLOW, 0, 0]), np.array([DRIVE_S, 0, 0])),
    }
    try:
        shift_px, _ = await _shown(unit, moves[kind])
    except Refused as refusal:
        return Check(name, False, str(refusal))
    if abs(shift_px[0]) < 2:
        return Check(name, False, "accepted, but the picture did not turn; another kind is used")
    return Check(name, True, "" if shift_px[0] * sign > 0 else "pan is reversed, which calibration corrects")


async def examine(unit: Unit, calibration: Calibration | None) -> list[Check]:
    """The camera is left where it was, even if this fails."""
    facts, started_s = unit.steering.driver.facts, trio.current_time()
    for _ in range(FRAMES_TIMED):
        await unit.video.next_picture()
    rate = f"{FRAMES_TIMED / (trio.current_time() - started_s):.0f} frames a second"
    checks = [
        Check("login", True, facts.model),
        Check("video", True, "{} x {}, ".format(*unit.video.sent_px) + rate),
    ]
    if len(facts.profiles) > 1:
        others = ", ".join(facts.profiles[1:])
        checks.append(Check("profile", True, f"{facts.profiles[0]}; ?profile= can also choose {others}"))
    if not facts.moves:
        return [
            *checks,
            Check("lens", calibration is not None, "" if calibration else "add hfov_deg to the rig file"),
        ]
    if not shows_detail(await unit.picture()):
        raise DeviceError(
            "the picture shows too little to check moves in; point the camera at a lit scene with detail"
        )
    async with unit.returning() as home:
        return checks + await _motors(unit, home, calibration)


async def _motors(unit: Unit, home: Axes, calibration: Calibration | None) -> list[Check]:
    untold = "not reported, or false; it is read from the picture"
    checks = [Check("position", not unit.compass, untold if unit.compass else "")]
    inward = -1 if home.pan > 0 else 1
    kinds: tuple[Move, ...] = ("absolute", "relative", "continuous")
    moves = [await _try_move(unit, kind, inward * (-1) ** index) for index, kind in enumerate(kinds)]
    if not any(check.works for check in moves):
        raise DeviceError(
            f"no kind of move turned the picture ({'; '.join(check.detail for check in moves)})"
        )
    shift_px, _ = await _shown(unit, trio.lowlevel.checkpoint)
    checks += [
        *moves,
        Check(
            "stop",
            (stopped := bool(np.abs(shift_px).max() < 2)),
            "" if stopped else "it keeps moving; do not leave it unattended",
        ),
    ]
    if unit.compass:
        await unit.compass.at_rest()  # it has not followed the moves above
    await unit.look(home)
    _, scale = await _shown(
        unit, partial(unit.look, home._replace(zoom=home.zoom + (0.06 if home.zoom < 0.5 else -0.06)))
    )
    checks.append(
        Check(
            "zoom",
            (zooms := abs(scale - 1) > 0.02),
            "" if zooms else "none; close-ups are no larger than wide views",
        )
    )
    await unit.look(home)
    if not unit.compass:
        delay_s, _ = await timed_move(unit, home._replace(pan=home.pan + 2 * inward * STEP_DEG))
        checks.append(
            Check(
                "video delay",
                delay_s is not None,
                f"at most {delay_s:.2f} s"
                if delay_s
                else f"over {LONGEST_DELAY_S:.0f} s; choose a lighter stream",
            )
        )
        await unit.look(home)
        try:
            right = calibration is not None and await behaves_as(unit, calibration)
        except InputError:  # it was calibrated for pictures of another shape
            right = False
        checks.append(
            Check("angles and lens", right, "" if right else "unknown or wrong; run `activevision calibrate`")
        )
    return checks
