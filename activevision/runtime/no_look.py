"""Masks each picture before anything else sees it."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.runtime.messages import PoseReading
from activevision.runtime.stillness import LONGEST_DELAY_S
from activevision.vision.privacy import blacked_out, hidden

TIMING_DOUBT_S, LONGEST_GAP_S = 0.3, 1.5
SLIVER = 0.02  # of the picture


class NoLook:
    def __init__(self, zones: Sequence[Region], mount: Mount) -> None:
        self.zones, self.mount = zones, mount
        self._mask = lru_cache(maxsize=256)(self._unremembered)

    def _unremembered(self, camera: CameraSpec, pose: Pose) -> Array:
        return hidden(self.zones, self.mount, camera.view(pose))

    def _recent(self, camera: CameraSpec, history: Sequence[PoseReading], now_s: float) -> list[Pose]:
        """The poses that the camera may have had when the picture that arrives now was exposed."""
        delay_s = LONGEST_DELAY_S if camera.video_delay_s is None else camera.video_delay_s
        since_s = now_s - delay_s - max(camera.delay_doubt_s, TIMING_DOUBT_S)
        first = max(sum(reading.read_at_s < since_s for reading in history) - 1, 0)
        return [reading.pose for reading in list(history)[first:]]

    def _union(self, camera: CameraSpec, poses: Sequence[Pose]) -> Array:
        steps = [np.array([pose.pan_rad, pose.tilt_rad, pose.hfov_rad]) for pose in dict.fromkeys(poses)]
        # A narrow zone may cross the view between two readings.
        between = [a + (b - a) * share for a, b in itertools.pairwise(steps) for share in (0.25, 0.5, 0.75)]
        return np.any([self._mask(camera, Pose(*step.tolist())) for step in steps + between], axis=0)

    def guarded(
        self, develop: Callable[[], Image], camera: CameraSpec, history: Sequence[PoseReading], now_s: float
    ) -> Callable[[], Image]:
        """Hides whatever was a zone in any pose that the camera may have had at the exposure."""
        if not self.zones:
            return develop
        poses, unknown = self._recent(camera, history, now_s), now_s - history[-1].read_at_s > LONGEST_GAP_S
        return lambda: blacked_out(develop(), self._union(camera, poses) | unknown)

    def hides_more(self, camera: CameraSpec, history: Sequence[PoseReading], now_s: float) -> bool:
        """Whether earlier poses still black out parts of the present view that are no zone."""
        poses = self._recent(camera, history, now_s)
        return bool((self._union(camera, poses) & ~self._union(camera, poses[-1:])).mean() > SLIVER)

    def widened(self, margin_rad: float) -> "NoLook":
        """For cameras whose direction is known only roughly."""
        zones = [
            replace(
                z,
                pan_rad=(z.pan_rad[0] - margin_rad, z.pan_rad[1] + margin_rad),
                tilt_rad=(z.tilt_rad[0] - margin_rad, z.tilt_rad[1] + margin_rad),
            )
            for z in self.zones
        ]
        return NoLook(zones, self.mount)
