import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activevision.bench import middlebury
from activevision.bench.settings import Settings
from activevision.geometry.lens import Lens
from activevision.vision.disparity import sad, semi_global
from activevision.vision.fixation import EpipolarLines, measure
from activevision.vision.segmentation import segment
from activevision.vision.vergence_filter import VergenceFilter

TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).random((480, 640)), (0, 0), 3),
    None,
    0,
    255,
    cv2.NORM_MINMAX,
    cv2.CV_8U,
)


def shifted(picture, x_px, y_px=0):
    return cv2.warpAffine(
        picture, np.array([[1.0, 0, x_px], [0, 1, y_px]]), (640, 480), borderMode=cv2.BORDER_REFLECT
    )


@pytest.mark.parametrize("method", [sad, semi_global])
def test_disparities_reach_the_edge_and_are_not_valid_beyond_it(method):
    found_px = method(TEXTURE, shifted(TEXTURE, -20), -8, 40)
    assert (
        np.nanmedian(found_px[:, 25:45]) == pytest.approx(20, abs=0.3)
        and np.isnan(found_px[:, :8]).mean() > 0.7
    )


@given(st.floats(-50, 50), st.floats(-30, 30))
def test_the_foveal_disparity_is_measured_whatever_the_vertical_offset(disparity_px, offset_px):
    seen = measure(TEXTURE, shifted(TEXTURE, -disparity_px, offset_px), EpipolarLines(), 0)
    assert seen.disparity_px == pytest.approx(disparity_px, abs=0.6)


def test_one_wild_vergence_measurement_is_ignored_and_two_are_believed():
    goal = VergenceFilter(0.1)
    for step, angle_rad in enumerate([0.1] * 5 + [0.12]):
        goal.update(step / 20, angle_rad, 1e-4)
    assert goal.angle_at(0.3) == pytest.approx(0.1, abs=1e-4)
    goal.update(0.3, 0.12, 1e-4)
    assert goal.angle_at(0.3) == pytest.approx(0.12, abs=1e-4)


def test_an_object_is_parted_from_its_table_and_from_a_neighbour_of_its_colour():
    lens, up = Lens(640, 480, 0.25), np.array([0, -math.cos(0.5), -math.sin(0.5)])
    rays = lens.rays(lens.pixel_grid())
    depth_m, bgr = -0.7 / (rays @ up) * rays[..., 2], np.full((480, 640, 3), 150, np.uint8)
    near, far = np.s_[170:300, 260:380], np.s_[100:230, 380:480]
    depth_m[near], depth_m[far], bgr[near], bgr[far] = (
        depth_m[300, 320],
        depth_m[230, 420] + 0.05,
        (0, 0, 200),
        (0, 0, 200),
    )
    mask = segment(bgr, depth_m, lens, lens.centre_px, 0.08, up).mask
    assert mask[near].mean() > 0.85 and mask[near].sum() > 0.9 * mask.sum()


def test_real_pairs(data):
    figures = middlebury.run(Settings(data))
    assert (
        figures["bad_pixel_rate"] < figures["bad_pixel_rate_sgbm"]
        and figures["density"] > figures["density_sgbm"]
    )
    assert figures["vertical_disparity_px_worst"] < 0.3
