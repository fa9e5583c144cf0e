import math

import cv2
import numpy as np
import pytest

from activevision.app.rigs.choice import find_rig
from activevision.app.rigs.runner import on_rig


def test_a_rig_file_describes_a_stereo_head_without_foveas_or_motors(table, tmp_path):
    """Its eyes are video files of the simulated table, 0.15 m apart."""
    simulation = table(rig="stereo-head", clutter=30)
    head = simulation.rig.stereo
    head.vergence.go(0, 0)
    for side, name in enumerate(("left", "right")):
        writer = cv2.VideoWriter(
            str(tmp_path / f"{name}.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480)
        )
        for _ in range(3):
            writer.write(head.picture(1, side, False)())
        writer.release()
    (tmp_path / "rig.toml").write_text(
        f'[[camera]]\nurl = "file://{tmp_path}/left.avi"\nhfov_deg ='
        f" {math.degrees(head.spec.wide.hfov_rad)}\n"
        f'distortion = -0.05\n[stereo]\nright = "file://{tmp_path}/right.avi"\nbaseline_m = 0.15'
    )

    async def behaviour(system, _):
        return (await system.stereo.depth.next()).map, await system.stereo.fixation.next()

    depth, fixation = on_rig(find_rig(str(tmp_path / "rig.toml")), behaviour)
    true_m = simulation.world.truth(head.true_view(1, 0, False)).depth_m
    assert depth.usual_depth_m == pytest.approx(np.median(true_m[120:360, 160:480]), rel=0.12)
    assert fixation.frame.pictures[0].shape == (480, 640, 3)
