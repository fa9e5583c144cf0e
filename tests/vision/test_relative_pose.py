import numpy as np
import pytest

from activevision.geometry.frames import rotation
from activevision.vision.relative_pose import relative_pose

SECOND_M, TURN = np.array([0, -1.0, 0]), rotation(0.2, 0.05, -0.03)


def rays(rng, points_m, twins_m):
    pairs = np.array([points_m, (twins_m - SECOND_M) @ TURN])
    pairs = pairs / np.linalg.norm(pairs, axis=-1, keepdims=True) + rng.normal(0, 3e-4, pairs.shape)
    return pairs / np.linalg.norm(pairs, axis=-1, keepdims=True)


def floor_m(rng):
    return rng.uniform([2, -3, -2.5], [6, 3, -2.5], (600, 3))


@pytest.mark.parametrize("tile_m", [[0.3, -1.6, 0], [0, -1.5, 0], [0.6, 0, 0]])
def test_a_floor_matched_one_tile_out_does_not_outvote_a_few_true_matches(rng, tile_m):
    floor, things = floor_m(rng), rng.uniform([2, -3, -1.7], [6, 3, 0], (150, 3))
    pose = relative_pose(*rays(rng, np.r_[floor, things], np.r_[floor + tile_m, things]))
    assert pose.towards_second == pytest.approx(SECOND_M, abs=0.01)
    assert pose.first_from_second == pytest.approx(TURN, abs=0.003)


def test_one_plane_alone_settles_nothing(rng):
    floor = floor_m(rng)
    assert relative_pose(*rays(rng, floor, floor)) is None
