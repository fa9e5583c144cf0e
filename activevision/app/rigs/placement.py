"""Compares where calibration puts the cameras with where the rig file does."""

import math
from collections.abc import Mapping

from activevision.app.rigs.rig_file import CameraTable
from activevision.arrays import Array
from activevision.geometry.frames import Mount, angle_between
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.calibration.rig import Misdescribed, swapped
from activevision.hardware.unit import CameraSettings
from activevision.vision.relative_pose import TOGETHER_M

TAPE_RAD, TAPE_M = math.radians(4), 0.06  # what measuring two lenses' places by hand may be out by
MEASURED_RAD, OPPOSITE_RAD = math.radians(1.5), math.radians(120)
Described = Mapping[str, tuple[CameraTable, CameraSettings]]


def reconciled(calibrations: Mapping[str, Calibration], described: Described) -> dict[str, Calibration]:
    """Calibration takes the first camera's place and mount on trust, and every position rests on them.

    So where the baseline runs otherwise than the file says, its mount is mended, or the rig is refused.
    """
    (first_name, (first_table, first_settings)), *others = described.items()
    result = dict(calibrations)
    for name, (table, settings) in others if first_table.position_m and first_name in result else ():
        first = result[first_name].mount or first_settings.mount
        if not (table.position_m and name in result and (measured := result[name].mount)):
            continue
        said_m, seen_m = settings.mount.position_m - first.position_m, measured.position_m - first.position_m
        if (length_m := math.hypot(*seen_m)) <= TOGETHER_M:
            continue
        off_rad = angle_between(said_m, seen_m)
        mending = settings.mount.world_from_mount @ measured.world_from_mount.T
        # The positions and this camera's mount_deg then agree with each other, against the first's.
        outvoted = table.mount_deg and off_rad > MEASURED_RAD and not result[first_name].mount
        if outvoted and angle_between(said_m, mending @ seen_m) < min(off_rad / 2, TAPE_RAD):
            result[first_name] = result[first_name].placed(first)
            result = {key: _turned(each, mending, first) for key, each in result.items()}
        elif off_rad > OPPOSITE_RAD:
            raise swapped(first_name, name)
        # With no mount_deg at all, the world's axes are the first camera's, and only distances count.
        elif (first_table.mount_deg or table.mount_deg) and off_rad > max(TAPE_RAD, TAPE_M / length_m):
            raise Misdescribed(
                f"the pictures put camera {name!r} at {(measured.position_m.round(2) + 0).tolist()},"
                f" {math.degrees(off_rad):.0f} degrees from where the rig file does as {first_name!r} sees"
                " it; correct their position_m, or the first's mount_deg"
            )
    return result


def _turned(calibration: Calibration, rotation: Array, about: Mount) -> Calibration:
    if not (mount := calibration.mount):
        return calibration
    position_m = about.position_m + rotation @ (mount.position_m - about.position_m)
    return calibration.placed(Mount(position_m, rotation @ mount.world_from_mount))
