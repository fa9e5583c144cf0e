import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activevision.errors import DeviceError, InputError
from activevision.hardware.address import Address
from activevision.hardware.mjpeg import LARGEST_FRAME_BYTES, MjpegSplitter
from activevision.hardware.vapix_units import hfov_at, numbers_in, step_for
from activevision.vision.pictures import jpeg

PLAIN = jpeg(np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8))
WITH_THUMBNAIL = PLAIN[:2] + b"\xff\xe1" + (len(PLAIN) + 2).to_bytes(2) + PLAIN + PLAIN[2:]
BOUNDARIES = [b"", b"\r\n--myboundary\r\nContent-Length: 1\r\n\r\n", b"\n----x\n----x\n\n"]


def split(stream, size):
    splitter = MjpegSplitter()
    return [
        picture for at in range(0, len(stream), size) for picture in splitter.feed(stream[at : at + size])
    ]


@given(
    st.lists(st.sampled_from([PLAIN, WITH_THUMBNAIL]), max_size=4),
    st.sampled_from(BOUNDARIES),
    st.integers(1, 3000),
)
def test_pictures_come_out_whole_however_the_stream_is_cut(pictures, boundary, size):
    assert split(b"".join(boundary + picture for picture in pictures), size) == pictures


@given(st.integers(3, len(PLAIN) - 1), st.integers(1, 3000))
def test_the_stream_recovers_from_a_truncated_picture(length, size):
    assert split(PLAIN[:length] + (BOUNDARIES[1] + PLAIN) * 80, size)[-1] == PLAIN


def test_a_stream_without_pictures_is_refused_at_a_bound():
    with pytest.raises(DeviceError, match="no JPEG"):
        split(PLAIN[:-2] + bytes(LARGEST_FRAME_BYTES), 1 << 20)


def test_replies_are_read_by_name():
    assert numbers_in("Zoom=1\r\nautofocus=on\ntilt = -3.5\npan=nan\n\n") == {"zoom": 1, "tilt": -3.5}


@given(st.integers(1, 19999))
def test_zoom_steps_survive_the_trip_through_angles(step):
    lens = math.radians(48), math.radians(2.7)
    assert step_for(hfov_at(step, *lens), *lens) == step


@given(st.text(st.characters(exclude_characters="%", exclude_categories=["Cs"])))
def test_any_password_in_a_url_is_read_and_never_shown(text):
    address = Address.parse(f"VAPIX://root:s3cret{text}@cam:8080?camera=2")
    assert (address.scheme, address.host, address.options) == ("vapix", "cam:8080", {"camera": "2"})
    assert address.password == f"s3cret{text}" and "s3cret" not in repr(address)


@pytest.mark.parametrize("url", ["vapix://root:s3cret@", "vapix://root:s3cret", "root:s3cret@cam"])
def test_a_bad_url_is_refused_without_quoting_it(url):
    with pytest.raises(InputError) as caught:
        Address.parse(url)
    assert "s3cret" not in str(caught.value)
