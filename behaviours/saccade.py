"""Moves the cameras and waits for pictures taken at rest. Call these while holding the gaze."""

import math
from collections.abc import Sequence

import trio

from activevision.arrays import Array
from activevision.behaviours.sensing import close_to
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.runtime.messages import Frame
from activevision.runtime.system import Eye, System, together
from activevision.vision.registration import same_view, thumbnail

SETTLED_S, STUCK_S, LONGEST_MOVE_S = 0.12, 1.5, 30.0
LONGEST_DELAY_S = 3.0
# (angle, zoom) from the goal: there; and near enough, if the camera will go no nearer.
ARRIVED, NEAR_ENOUGH = (math.radians(0.3), 0.02), (math.radians(2.5), 0.15)


async def saccade(system: System, goals: Sequence[Pose]) -> list[Frame]:
    """Each camera's first frame exposed at rest. If cancelled, the head may still be moving."""
    system.saccades += 1
    return await together(lambda pair: _look(system, *pair), zip(system.eyes, goals, strict=True))


async def move(eye: Eye, goal: Pose) -> float:
    """Return when the camera came to rest. Its position says so; cameras' status flags often lie."""
    eye.commanded_at_s = trio.current_time()
    await eye.camera.start_move(goal)
    started_s = trio.current_time()
    while True:
        reading = await eye.poses.next()
        rested_at_s = max(reading.still_since_s, started_s)
        still_s = reading.read_at_s - rested_at_s
        if still_s >= SETTLED_S and close_to(
            reading.pose, goal, *(NEAR_ENOUGH if still_s >= STUCK_S else ARRIVED)
        ):
            return rested_at_s
        if still_s >= 2 * STUCK_S or reading.read_at_s - started_s > LONGEST_MOVE_S:
            raise DeviceError(
                f"camera {eye.spec.name!r} did not settle at pan {math.degrees(goal.pan_rad):.0f}, tilt"
                f" {math.degrees(goal.tilt_rad):.0f};"
                f" check that nothing else steers it and that [search] is within its reach"
            )


async def _look(system: System, eye: Eye, goal: Pose) -> Frame:
    goal = eye.spec.reachable(goal)
    before = await eye.frames.current()
    rested_at_s = await move(eye, goal)
    frame = await eye.frames.current()
    while frame.exposed_at_s < rested_at_s + SETTLED_S:  # the lens comes to rest after the encoders do
        frame = await eye.frames.next()
    if eye.spec.video_delay_s is None:
        frame = await _caught_up(system, eye, before, frame)
    return frame


async def _caught_up(system: System, eye: Eye, before: Frame, frame: Frame) -> Frame:
    """Wait until the video has left the old view and stands still. Blank walls wait the whole time."""

    async def glance(frame: Frame) -> Array:
        return await system.compute(lambda: thumbnail(frame.bgr), 0.005)

    moved = not close_to(before.pose, frame.pose, frame.pose.hfov_rad / 30, 0.08)
    old, last = await glance(before), await glance(frame)
    deadline_s = trio.current_time() + LONGEST_DELAY_S
    while trio.current_time() < deadline_s:
        await trio.sleep(0.1)
        frame = await eye.frames.next()
        new = await glance(frame)
        if same_view(new, last) and not (moved and same_view(new, old)):
            break
        last = new
    return frame
