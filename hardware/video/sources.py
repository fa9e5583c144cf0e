"""Blocking generators of pictures, one for each kind of URL. Each picture is decoded only if it is used."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from activevision.arrays import Image
from activevision.errors import DeviceError, InputError
from activevision.hardware.address import Address
from activevision.hardware.http import NETWORK_ERRORS, HttpClient
from activevision.hardware.video.mjpeg import LARGEST_FRAME_BYTES, MjpegSplitter, jpeg_size
from activevision.hardware.video.rtsp import rtsp

Pictures = Iterator[Callable[[], Image]]
SNAPSHOT_HZ, MOST_PIXELS = 10, 40_000_000


def pictures(address: Address) -> Pictures:
    """Ends only by raising DeviceError."""
    if address.scheme not in SOURCES:
        raise InputError(f"video cannot come from {address.scheme}://; use one of {', '.join(SOURCES)}")
    yield from SOURCES[address.scheme](address)
    raise DeviceError(f"the video from {address.host} broke off; check the camera's power and network")


def _decoded(data: bytes, host: str) -> Image:
    size = jpeg_size(data)
    bgr = (
        cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        if 0 < size[0] * size[1] <= MOST_PIXELS
        else None
    )
    if bgr is None:
        raise DeviceError(
            f"the camera at {host} sent a damaged or huge picture; restart it, or lower its resolution"
        )
    return bgr


def _http(address: Address) -> Pictures:
    """Motion JPEG or snapshots, whichever the camera answers with."""
    with closing(HttpClient(address)) as client:
        while True:
            due_s = time.monotonic() + 1 / SNAPSHOT_HZ
            response, splitter = client.get(address.target or "/"), MjpegSplitter()
            if "multipart" in response.headers.get("Content-Type", "").lower():
                break
            if not (found := splitter.feed(client.read(response, LARGEST_FRAME_BYTES))):
                raise DeviceError(
                    f"the camera at {address.host} sent something other than a whole JPEG picture;"
                    f" check the video's URL"
                )
            yield partial(_decoded, found[-1], address.host)
            time.sleep(max(due_s - time.monotonic(), 0))
        with response:
            try:
                # read1 returns what has arrived; waiting for a full buffer would hold frames back.
                while data := response.raw.read1(1 << 20):
                    if found := splitter.feed(data):
                        yield partial(_decoded, found[-1], address.host)
            except NETWORK_ERRORS:
                return


def _captured(capture: cv2.VideoCapture, name: str, period_s: float) -> Pictures:
    try:
        if not capture.isOpened():
            raise DeviceError(
                f"cannot open the video of {name}; check that it exists and that nothing else uses it"
            )
        due_s = time.monotonic()
        while (bgr := capture.read()[1]) is not None:
            yield partial(np.asarray, bgr)
            due_s += period_s
            time.sleep(max(due_s - time.monotonic(), 0))
    finally:
        capture.release()


def _usb(address: Address) -> Pictures:
    width, _, height = address.options.get("size", "").partition("x")
    capture = cv2.VideoCapture(int(address.host) if address.host.isdecimal() else address.host)
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter_fourcc(*"MJPG"))  # raw video is slow at high resolution
    if width.isdecimal() and height.isdecimal():
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, int(width))
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, int(height))
    return _captured(capture, f"USB camera {address.host}", 0)


def _file(address: Address) -> Pictures:
    """At its own speed, over and over."""
    while Path(address.host).is_file():
        capture = cv2.VideoCapture(address.host)
        played = _captured(capture, address.host, 1 / max(capture.get(cv2.CAP_PROP_FPS), 1))
        if (first := next(played, None)) is None:
            break
        yield first
        yield from played
    raise DeviceError(f"there is no video in {address.host}; check the path")


SOURCES = {"http": _http, "https": _http, "rtsp": rtsp, "rtsps": rtsp, "uvc": _usb, "file": _file}
