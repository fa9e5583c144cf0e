import cv2
import numpy as np
import pytest

from activevision.geometry.frames import Pose
from activevision.vision.clarity import clarity
from activevision.vision.pictures import read_picture


@pytest.fixture
def bgr(table):
    return table(rig="ptz", clutter=20).rig.gimbals[0].picture(1)()


def with_clock(bgr):
    return cv2.putText(
        bgr.copy(), "2027-01-04 12:00:00", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255,) * 3, 2
    )


def test_each_fault_is_named_even_under_a_sharp_clock(bgr):
    spoilt = {
        None: bgr,
        "dark": bgr // 10,
        "overexposed": cv2.add(bgr, 220),
        "blank": np.full_like(bgr, 120),
        "blurred": cv2.GaussianBlur(bgr, (0, 0), 5),
    }
    assert [clarity(with_clock(each)).fault for each in spoilt.values()] == list(spoilt)
    assert clarity(cv2.blur(bgr, (31, 1))).fault == "blurred"


def test_the_lit_part_of_a_mostly_dark_picture_counts(bgr):
    seen = clarity(np.hstack([bgr[:, :200], bgr[:, 200:] // 20]))
    assert seen.fault == "dark" and seen.lit_at(np.array([[0.1, 0.5], [0.8, 0.5]])).tolist() == [True, False]


def test_a_picture_repeats_only_the_same_view(table):
    (gimbal,) = table(rig="ptz").rig.gimbals
    first, again = (clarity(gimbal.picture(time_s)()) for time_s in (1, 2))
    gimbal.move(2, Pose(0.07, gimbal.reading(0).tilt_rad, gimbal.spec.widest_rad))
    assert again.repeats(first) and not clarity(gimbal.picture(9)()).repeats(first)


def test_real_rooms_can_be_seen(data):
    paths = sorted((data / "photos" / "indoors" / "images").iterdir())[::4]
    assert np.mean([clarity(read_picture(path)).fault is None for path in paths]) > 0.95
