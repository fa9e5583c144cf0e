"""Where each camera should point, and how far it should zoom, to frame a hypothesis."""

import math
from dataclasses import dataclass

import numpy as np

from activevision.arrays import Array
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose, angle_between
from activevision.recognition.sighting import Hypothesis

POINTING_RAD = math.radians(1.0)  # allowed for before the pictures have shown the real error
FILLS = (0.55, 0.66, 0.78)  # of the picture, at each close look; another zoom gives a second opinion
RANGE_DOUBT = 1.5  # the factor by which a range guessed from size may be wrong


@dataclass(frozen=True, eq=False)
class Aim:
    ray: Array
    size_rad: float
    doubt_rad: float  # how far from the ray the object may be, pointing error aside
    drift_rad: float = 0.0  # how far it may have moved since it was seen

    def pose(self, camera: CameraSpec, fill: float, slack_rad: float = 0.0) -> Pose:
        """`fill` is the share of the picture's shorter side that the object should span."""
        room_rad = self.doubt_rad + self.drift_rad + POINTING_RAD + slack_rad
        field_rad = max(self.size_rad / fill, self.size_rad + 2 * room_rad)
        hfov_rad = field_rad * camera.width_px / min(camera.width_px, camera.height_px)
        return camera.reachable(Pose(*camera.mount.aim(self.ray), hfov_rad))


def aim_at(hypothesis: Hypothesis, camera: CameraSpec, usual_size_m: float) -> Aim:
    if sighting := hypothesis.seen_by(camera.name):
        return Aim(sighting.ray, sighting.size_rad, 0.0)
    lead, point_m, here_m = (
        hypothesis.sightings[0],
        hypothesis.likely_point_m(usual_size_m),
        camera.mount.position_m,
    )
    offset_m, from_lead_m = point_m - here_m, point_m - lead.origin_m
    range_m = float(np.linalg.norm(offset_m))
    size_rad = lead.size_rad * float(np.linalg.norm(from_lead_m)) / range_m
    if hypothesis.position_m is not None:
        return Aim(offset_m / range_m, size_rad, 0.0)
    # Without a range, take in the stretch of the lead camera's ray on which the object may lie.
    near, far = (lead.origin_m + from_lead_m * factor - here_m for factor in (1 / RANGE_DOUBT, RANGE_DOUBT))
    middle = near / np.linalg.norm(near) + far / np.linalg.norm(far)
    return Aim(middle / np.linalg.norm(middle), size_rad, angle_between(near, far) / 2)
