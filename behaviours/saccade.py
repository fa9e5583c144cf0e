"""Moves the cameras and waits for pictures taken at rest. Call these while holding the gaze."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import trio

from activevision.behaviours.sensing import DISTURBED, close_to
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.runtime.messages import Frame
from activevision.runtime.stillness import LONGEST_DELAY_S, until_still
from activevision.runtime.system import STOP_S, Eye, System, together

SETTLED_S, STUCK_S, LONGEST_MOVE_S = 0.12, 1.5, 30.0
# (angle, zoom) from the goal: there; and near enough, if the camera will go no nearer.
ARRIVED, NEAR_ENOUGH = (math.radians(0.3), 0.02), (math.radians(2.5), 0.25)


async def saccade(system: System, goals: Mapping[Eye, Pose]) -> list[Frame]:
    """The first frame exposed at rest, from each camera that gives one; an error if none does.

    If cancelled, the head may still be moving.
    """

    async def attempt(eye: Eye) -> Frame | DeviceError:
        try:
            frame = await _look(system, eye, goals[eye])
        except DeviceError as error:
            eye.looked(error)
            return error
        eye.looked(None)
        return frame

    system.saccades += 1
    outcomes = await together(attempt, goals)
    if frames := [outcome for outcome in outcomes if isinstance(outcome, Frame)]:
        return frames
    raise next(
        (outcome for outcome in outcomes if isinstance(outcome, DeviceError)),
        DeviceError("no camera is free"),
    )


async def move(eye: Eye, goal: Pose) -> float:
    """Return when the camera came to rest. Its position says so; cameras' status flags often lie."""
    before = (await eye.poses.current()).pose
    eye.commanded_at_s, eye.steering = trio.current_time(), True
    eye.roused.set()
    for listener in eye.commands:
        listener(goal)
    try:
        await eye.camera.start_move(goal)
        started_s, near = trio.current_time(), (max(NEAR_ENOUGH[0], goal.hfov_rad / 10), NEAR_ENOUGH[1])
        while True:
            reading = await eye.poses.next()
            rested_at_s = max(reading.still_since_s, started_s)
            still_s = reading.read_at_s - rested_at_s
            if still_s >= SETTLED_S and close_to(
                reading.pose, goal, *(near if still_s >= STUCK_S else ARRIVED)
            ):
                return rested_at_s
            if still_s >= 2 * STUCK_S or reading.read_at_s - started_s > LONGEST_MOVE_S:
                break
    except DeviceError:
        with trio.move_on_after(STOP_S, shield=True), suppress(DeviceError):
            await eye.camera.stop()
        raise
    finally:
        eye.steering = False
    if not close_to(reading.pose, before, *DISTURBED):
        eye.taken_at_s = trio.current_time()  # it went somewhere, and not where we sent it
    raise DeviceError(
        f"camera {eye.spec.name!r} did not settle at pan {math.degrees(goal.pan_rad):.0f}, tilt"
        f" {math.degrees(goal.tilt_rad):.0f};"
        f" check that nothing else steers it and that [search] is within its reach"
    )


async def _look(system: System, eye: Eye, goal: Pose) -> Frame:
    before = await eye.frames.current()
    if not eye.spec.steerable:
        return await eye.frames.next()
    rested_at_s = await move(eye, eye.spec.reachable(goal))
    frame = await eye.frames.current()
    while frame.exposed_at_s < rested_at_s + SETTLED_S:  # the lens comes to rest after the encoders do
        frame = await eye.frames.next()
    if doubt_s := LONGEST_DELAY_S if eye.spec.video_delay_s is None else eye.spec.delay_doubt_s:
        if system.no_look.zones:
            masked = partial(system.no_look.hides_more, eye.spec, list(eye.history), trio.current_time())
            if await system.compute(masked, 0):
                await trio.sleep_until(rested_at_s + eye.delay_s + doubt_s + 2 * SETTLED_S)
        moved = not close_to(before.pose, frame.pose, frame.pose.hfov_rad / 30, 0.08)
        frame = await until_still(
            eye.frames.next,
            lambda each: each.bgr,
            system.compute,
            before if moved else None,
            patience_s=doubt_s,
        )
    await system.compute(lambda: frame.bgr, 0)  # a damaged picture is this camera's failure
    return frame
