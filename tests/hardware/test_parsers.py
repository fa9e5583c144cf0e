import base64

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activevision.errors import DeviceError, InputError
from activevision.hardware.address import Address
from activevision.hardware.onvif.xml import envelope, parse, password_digest, tag
from activevision.hardware.vapix.units import numbers_in
from activevision.hardware.video.mjpeg import LARGEST_FRAME_BYTES, MjpegSplitter
from activevision.hardware.visca.messages import Splitter, from_nibbles, to_nibbles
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


@given(st.integers(-32768, 32767))
def test_visca_numbers_survive_the_trip_and_never_hold_a_terminator(value):
    assert from_nibbles(to_nibbles(value, 4)) == value and max(to_nibbles(value, 4)) < 16
    assert to_nibbles(-2, 4) == bytes([15, 15, 15, 14]) and from_nibbles(to_nibbles(1e9, 4)) == 32767


@given(st.binary(max_size=40), st.integers(1, 9))
def test_visca_messages_come_out_whole_after_any_noise(noise, size):
    stream, splitter = noise + b"\xff\x90\x41\xff\xa0\x51\xff", Splitter()
    assert [m for at in range(0, len(stream), size) for m in splitter.feed(stream[at : at + size])][-2:] == [
        b"\x41",
        b"\x51",
    ]


def test_the_token_digest_is_the_one_that_zeep_makes():
    assert (
        password_digest(base64.b64decode("hVfQaEvpb/IuXgWkRbWZQg=="), "2027-01-02T06:49:00Z", "p")
        == "Y/ut/ANLvccNPXNUqQy++NzjKHU="
    )


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1))
def test_text_stays_text_in_xml(text):
    element = parse(envelope(tag("tt:Name", text, token=text)), "").find("Body/Name")
    assert (element.text, element.get("token"), len(element)) == (text, text, 0)


@given(st.text(st.characters(exclude_characters="%", exclude_categories=["Cs"])))
def test_any_password_in_a_url_is_read_and_never_shown(text):
    address = Address.parse(f"VAPIX://root:s3cret{text}@cam:8080?camera=2")
    assert (address.scheme, address.host, address.options) == ("vapix", "cam:8080", {"camera": "2"})
    assert address.password == f"s3cret{text}" and "s3cret" not in repr(address)


@pytest.mark.parametrize(
    "url", ["vapix://root:s3cret@", "vapix://root:s3cret", "root:s3cret@cam", "onvif:///s3cret"]
)
def test_a_bad_url_is_refused_without_quoting_it(url):
    with pytest.raises(InputError) as caught:
        Address.parse(url)
    assert "s3cret" not in str(caught.value)


def test_a_serial_port_needs_no_host():
    address = Address.parse("dynamixel:///dev/serial/usb@1:2?baud=57600")
    assert (address.host, address.place, address.options) == ("", "/dev/serial/usb@1:2", {"baud": "57600"})
