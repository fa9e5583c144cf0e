"""Points a rig's cameras at the same things, to check their mounts. A right rig takes one look."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from activevision.arrays import Array, Image
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.rig import check_scale, swapped
from activevision.hardware.unit import Unit
from activevision.runtime.no_look import NoLook
from activevision.runtime.stillness import LONGEST_DELAY_S
from activevision.runtime.system import together
from activevision.vision.keypoints import Keypoints
from activevision.vision.mount_check import check_mounts
from activevision.vision.privacy import blacked_out, hidden
from activevision.vision.rotations import landmarks
from activevision.vision.view_matches import matches_between

PANS = (0, 0.6, -0.6)  # in widths of the view, from the middle of the region
USUAL_RANGE_M, LEAST_BASELINES = 3.5, 3
COST_S, ZONE_MARGIN_RAD = 0.08, math.radians(5)  # the masks rest on the mounts that are in doubt


@dataclass(frozen=True, eq=False)
class Mounted:
    unit: Unit
    calibration: Calibration
    views: list[tuple[View, Keypoints]] = field(default_factory=list)  # in the frame of its own mount

    @property
    def mount(self) -> Mount:
        return self.calibration.mount or self.unit.settings.mount

    async def look(self, ray: Array, no_look: NoLook) -> None:
        unit, calibration, mount = self.unit, self.calibration, self.mount
        if self.views and not unit.steering.moves:
            return
        delay_s = unit.settings.video_delay_s or calibration.video_delay_s
        if no_look.zones:  # waiting for stillness would study whole pictures
            delay_s = LONGEST_DELAY_S if delay_s is None else delay_s + 0.5
        goal = calibration.axes(Pose(*mount.aim(ray), calibration.hfov_rad[0]))
        position, bgr = await unit.look(goal, delay_s)
        pose, lens = calibration.pose(position), unit.lens(calibration)
        if pose.hfov_rad < 0.98 * lens.hfov_rad:  # it would not zoom out
            return

        def permitted(bgr: Image) -> Keypoints:
            view = View.of(lens, mount, pose.pan_rad, pose.tilt_rad)
            return landmarks(
                blacked_out(bgr, hidden(no_look.zones, no_look.mount, view)) if no_look.zones else bgr
            )

        seen = await unit.compute(partial(permitted, bgr), COST_S)
        self.views.append((View.of(lens, Mount(), pose.pan_rad, pose.tilt_rad), seen))


def _agrees(first: Mounted, other: Mounted) -> bool | None:
    matches, a, b = matches_between(first.views, other.views), first.mount, other.mount
    finding = check_mounts(matches, a, b)
    check_scale(other.unit.settings.name, math.dist(a.position_m, b.position_m), finding.range_baselines)
    exchanged = replace(a, position_m=b.position_m), replace(b, position_m=a.position_m)
    # A measured mount that has gone wrong is no fault of the file's.
    if finding.agrees is False and not other.calibration.mount and check_mounts(matches, *exchanged).agrees:
        raise swapped(first.unit.settings.name, other.unit.settings.name)
    return finding.agrees


def _rays(first: Mounted, others: Sequence[Mounted], region: Region) -> Iterator[Array]:
    """Where the first camera looks: at what any fixed one sees, and then across the region."""
    for mount in (each.mount for each in others if not each.unit.steering.moves):
        ray = mount.position_m + USUAL_RANGE_M * mount.ray(0, 0) - first.mount.position_m
        yield ray / math.hypot(*ray)
    for share in PANS:
        pan_rad = sum(region.pan_rad) / 2 + share * first.calibration.hfov_rad[0]
        yield first.mount.ray(pan_rad, sum(region.tilt_rad) / 2)


async def mounts_agree(
    first: Mounted, others: Sequence[Mounted], region: Region, zones: Sequence[Region]
) -> dict[str, bool | None]:
    """For each of the others; None where the pictures cannot tell. All are left where they were."""
    no_look, origin_m = NoLook(zones, first.mount).widened(ZONE_MARGIN_RAD), first.mount.position_m
    verdicts: dict[Mounted, bool | None] = dict.fromkeys(others)

    async def look(ray: Array, camera: Mounted) -> None:
        baseline_m = camera.mount.position_m - origin_m
        range_m = max(USUAL_RANGE_M, LEAST_BASELINES * math.hypot(*baseline_m))
        await camera.look(range_m * ray - baseline_m, no_look)

    async with AsyncExitStack() as stack:
        homes = {each: await stack.enter_async_context(each.unit.returning()) for each in (first, *others)}
        for camera in homes:
            camera.unit.adopt(camera.calibration)
        for ray in _rays(first, others, region):
            # A disagreement costs a calibration, so it too must outlast every look.
            if not (open_ := [camera for camera in others if not verdicts[camera]]):
                break
            await together(partial(look, ray), [first, *open_])
            for camera in open_:
                verdicts[camera] = await first.unit.compute(partial(_agrees, first, camera), COST_S)
        await together(lambda camera: camera.unit.look(homes[camera], 0), homes)
    return {camera.unit.settings.name: verdict for camera, verdict in verdicts.items()}
