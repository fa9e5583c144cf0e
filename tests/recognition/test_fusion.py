from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fusion import consistent, fuse, keypoint_score
from activevision.recognition.sighting import Shot, Sighting

TARGET, POINT_M = Target("thing", 0.3), np.array([3.0, 0.2, 0.9])
SHOTS = [
    Shot(
        name,
        View.looking_at(Lens(640, 480, 0.8), np.array([0, y, 2.5]), np.array([3.0, 0, 1])),
        np.zeros((480, 640, 3), np.uint8),
    )
    for name, y in (("left", 0.45), ("right", -0.45), ("middle", 0.0))
]


def sight(shot, point_m=POINT_M, log_odds=0.0, size_m=0.3, axis_rad=None):
    centre_px = shot.view.project(point_m)
    size_px = shot.view.lens.focal_px * size_m / np.linalg.norm(point_m - shot.view.position_m)
    return Sighting(
        shot,
        Detection(
            log_odds, np.r_[centre_px - size_px / 2, centre_px + size_px / 2], centre_px, size_px, axis_rad
        ),
    )


def test_each_camera_that_agrees_adds_confidence():
    fused = [fuse(SHOTS[:n], [sight(shot) for shot in SHOTS[:n]], TARGET) for n in (1, 2, 3)]
    (one,), (two,), (three,) = fused
    assert one.log_odds == 0 < two.log_odds < three.log_odds
    assert one.position_m is None and len(three.sightings) == 3
    assert_allclose(three.position_m, POINT_M, atol=1e-6)


def test_an_object_that_one_camera_cannot_see_is_kept():
    (hypothesis,) = fuse(SHOTS[:2], [sight(SHOTS[1], log_odds=5)], TARGET)
    assert 0.9 < hypothesis.probability < sight(SHOTS[1], log_odds=5).detection.probability


def test_a_faint_detection_does_not_place_a_clear_one():
    best = fuse(SHOTS[:2], [sight(SHOTS[0], log_odds=6), sight(SHOTS[1], log_odds=-8)], TARGET)[0]
    assert best.position_m is None and best.probability > 0.9


def test_objects_on_one_epipolar_line_are_paired_rightly():
    points_m = [POINT_M, POINT_M + np.array([0, -0.8, 0])]
    fused = fuse(
        SHOTS[:2],
        [sight(s, p, odds) for s in SHOTS[:2] for p, odds in zip(points_m, (2, 1), strict=True)],
        TARGET,
    )
    assert_allclose([hypothesis.position_m for hypothesis in fused], points_m, atol=1e-6)


@given(st.floats(0.15, 0.5), st.permutations([3.0, 2.0, 1.0, 0.0]), st.floats(0.2, 0.4))
def test_twins_are_never_crossed_whichever_scores_best(gap_m, odds, size_m):
    points_m = [POINT_M, POINT_M - np.array([0, gap_m, 0])]
    places = [(shot, point_m) for shot in SHOTS[:2] for point_m in points_m]
    sightings = [sight(*place, each, size_m) for place, each in zip(places, odds, strict=True)]
    fused = sorted(fuse(SHOTS[:2], sightings, TARGET, False), key=lambda each: -each.position_m[1])
    assert_allclose([hypothesis.position_m for hypothesis in fused], points_m, atol=1e-6)


def test_an_object_15_cm_behind_another_is_a_second_one():
    sightings = [sight(shot, POINT_M + np.array([x_m, 0, 0])) for shot in SHOTS[:2] for x_m in (0, 0.15)]
    assert len(fuse(SHOTS[:2], sightings, TARGET, False)) == 2


def test_neighbouring_detections_of_one_object_are_suppressed():
    sightings = [
        sight(shot, POINT_M + offset_m, odds) for shot in SHOTS[:2] for offset_m, odds in ((0, 2), (0.02, 1))
    ]
    (hypothesis,) = fuse(SHOTS[:2], sightings, TARGET)
    assert_allclose(hypothesis.position_m, POINT_M, atol=1e-6)


@pytest.mark.parametrize(
    "fault",
    [{"point_m": POINT_M + np.array([0, 0, 0.3])}, {"size_m": 0.55}, {"axis_rad": 2.5}],
    ids=["epipolar", "width", "pose"],
)
def test_each_check_rejects_a_pair(fault):
    left = sight(SHOTS[0], axis_rad=0.5)
    assert consistent(left, sight(SHOTS[1], axis_rad=0.6), TARGET)
    assert not consistent(left, sight(SHOTS[1], **fault), TARGET)


def test_nothing_is_paired_beyond_twenty_metres():
    near, far = ([sight(shot, np.array([x, 0, 1.0])) for shot in SHOTS[:2]] for x in (18, 22))
    assert consistent(*near, TARGET) and not consistent(*far, TARGET)


def test_the_keypoint_score_is_the_papers():
    a, b = (
        replace(sight(s), detection=Detection(0, np.array([0, 0, 10, 10]), np.zeros(2), 10))
        for s in SHOTS[:2]
    )
    inside, outside = [5, 5], [50, 50]
    in_a, in_b = np.array([inside] * 8 + [outside] * 2), np.array([inside] * 4 + [outside] * 4 + [inside] * 2)
    assert keypoint_score(a, b, in_a, in_b) == min(4 / 8, 4 / 6)
    assert keypoint_score(a, b, in_a[:2], in_b[:2]) is None
