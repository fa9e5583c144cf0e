import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activevision.geometry.frames import Mount, Pose, pan_tilt
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.motors import Axis
from activevision.sim.photograph import Photograph
from activevision.sim.sensor import photograph


@given(st.lists(st.tuples(st.floats(0, 1.5), st.floats(-3, 3)), min_size=1, max_size=5))
def test_an_axis_keeps_its_limits_and_arrives_however_it_is_interrupted(commands):
    axis, time_s = Axis(0, 1.5, 6), 0
    for pause_s, goal in commands:
        time_s += pause_s
        axis.go(time_s, goal)
    positions = np.array([axis.state(t)[0] for t in np.arange(0, time_s + 6, 0.01)])
    assert np.abs(np.diff(positions)).max() <= 1.5 * 0.01 + 1e-9
    assert np.abs(np.diff(positions, 2)).max() <= 6 * 0.01**2 + 1e-9
    assert positions[-1] == goal


def test_backlash_shows_in_the_picture_and_not_in_the_reading(table):
    (gimbal,) = table(rig="ptz", head={"backlash_deg": 1, "pointing_error_deg": 0}).rig.gimbals
    true_deg = []
    for time_s, pan_rad in ((0, 0.2), (10, 0.4), (20, 0.2)):
        gimbal.move(time_s, Pose(pan_rad, -0.4, 0.5))
        assert gimbal.reading(time_s + 9).pan_rad == pan_rad
        true_deg.append(math.degrees(pan_tilt(gimbal.true_view(time_s + 9).world_from_camera[:, 2])[0]))
    assert true_deg[2] - true_deg[0] == pytest.approx(1)


def test_video_is_late_and_blurred_in_motion(table):
    (gimbal,) = table(rig="ptz", head={"video_delay_s": 0.5, "noise": 0.1}).rig.gimbals
    gimbal.move(1, Pose(0.5, math.radians(-25), gimbal.spec.widest_rad))
    before, late, moving = (gimbal.picture(time_s)().astype(float) for time_s in (0.9, 1.4, 1.75))
    assert np.abs(before - late).mean() < 0.5
    assert np.abs(np.diff(moving, axis=1)).max() < 0.5 * np.abs(np.diff(before, axis=1)).max()


@pytest.mark.parametrize("distortion", [0, -0.2])
def test_a_spot_in_a_panorama_appears_where_the_lens_says(rng, distortion):
    sphere = cv2.circle(
        np.zeros((1800, 3600, 3), np.uint8), (2100, 1000), 3, (255,) * 3, -1
    )  # pan 30, tilt -10
    view = View.of(Lens(640, 480, 0.9, distortion), Mount(), math.radians(10), 0)
    picture = photograph(Photograph(sphere).picture, view, np.zeros(2), 0, rng)
    spot_px = np.argwhere(picture[..., 0] > 128).mean(0)[::-1]
    assert math.dist(spot_px, view.project(Mount().ray(math.radians(30.05), math.radians(-10.05)))) < 1
