import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from activevision.app.targets import SHIPPED
from activevision.errors import InputError
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.boosted.cells import describe
from activevision.recognition.boosted.channels import Channels, feature_places
from activevision.recognition.boosted.dictionary import PATCH_PLACES, PATCH_PX, PATCH_STEP_PX, PATCHES_A_GROUP
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.boosted.scan import scan_level
from activevision.recognition.boosted.windows import moved, offsets_between
from activevision.recognition.detection import overlap


@pytest.fixture
def from_above(table):
    """A picture of the hammer, and its vertices in it."""
    world = table().world
    hammer = world.thing("hammer")
    view = View.looking_at(Lens(480, 480, 0.5), hammer.centre_m + np.array([-0.6, 0, 1.4]), hammer.centre_m)
    return world.scenery_at(0)(view), view.project(hammer.vertices_m())


@pytest.mark.parametrize("scale", [0.25, 1])
def test_a_hammer_is_found_in_every_pose_with_a_tight_box_and_one_size(hammer_detector, from_above, scale):
    bgr, pixels = from_above
    bgr, pixels = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), pixels * scale
    sizes_px, turns_rad = [], []
    for angle_deg in range(0, 360, 25):
        turn = cv2.getRotationMatrix2D((len(bgr) / 2,) * 2, angle_deg, 1)
        best = hammer_detector.detect(
            cv2.warpAffine(bgr, turn, bgr.shape[:2], borderMode=cv2.BORDER_REPLICATE)
        )[0]
        turned = cv2.transform(pixels[None], turn)[0]
        assert best.probability > 0.5 and overlap(best.box_px, np.r_[turned.min(0), turned.max(0)]) > 0.65
        sizes_px.append(best.size_px)
        turns_rad.append(best.axis_rad + math.radians(angle_deg))
    assert max(sizes_px) < 1.25 * min(sizes_px)
    assert abs(np.exp(1j * np.array(turns_rad)).mean()) > 0.99


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 9), (33, 47), (480, 640)])
def test_blank_pictures_of_any_shape_hold_nothing(hammer_detector, shape):
    assert all(d.probability < 0.1 for d in hammer_detector.detect(np.full((*shape, 3), 128, np.uint8)))


def test_the_cascade_scores_survivors_as_the_plain_forest_does(hammer_detector, from_above):
    model, channels = hammer_detector.model, Channels(cv2.resize(from_above[0], (101, 87)))
    poses, numbers, scores = scan_level(model.scan, channels, model.poses)
    rows = channels.values[numbers[:, None] + feature_places(channels.height, channels.pitch)[poses]]
    assert len(scores) > 50
    assert_allclose(scores, model.scan.scores(rows), atol=0.15)  # the first leaves are rounded


def test_patch_features_are_opencvs_normalised_correlation(hammer_detector, rng):
    dictionary, described = (
        hammer_detector.model.whole,
        describe(rng.integers(256, size=(1, 48, 64, 3), dtype=np.uint8)),
    )
    features = dictionary.features(described)[0]
    assert len(features) == 600
    for group, (channel, top, left) in enumerate(dictionary.patch_sites):
        patch = dictionary.patches[group, :, 0].reshape(PATCH_PX, PATCH_PX).copy()
        scores = cv2.matchTemplate(described.planes[0, channel], patch, cv2.TM_CCOEFF_NORMED)
        best = scores[top::PATCH_STEP_PX, left::PATCH_STEP_PX][:PATCH_PLACES, :PATCH_PLACES].max()
        assert features[group * PATCHES_A_GROUP] == pytest.approx(128 + 127 * best, abs=1.5)


@given(st.tuples(*[st.floats(-1, 1)] * 4), st.floats(-7, 7))
def test_offsets_undo_moves(offsets, angle_rad):
    window = np.array([30, 40, 50, angle_rad])
    assert_allclose(offsets_between(window, moved(window, np.array(offsets))), offsets, atol=1e-9)


def test_damaged_and_newer_model_files_are_refused(tmp_path):
    (tmp_path / "cut.npz").write_bytes((SHIPPED / "hammer.npz").read_bytes()[:5000])
    np.savez(tmp_path / "newer.npz", format_version=99)
    for name, remedy in (("cut.npz", "train it again"), ("newer.npz", "upgrade")):
        with pytest.raises(InputError, match=remedy):
            BoostedModel.load(tmp_path / name)
