"""Splits a Motion JPEG byte stream into pictures.

Cameras get multipart boundaries and lengths wrong in many ways, so this reads the JPEG structure alone.
"""

import itertools
import re

from activevision.errors import DeviceError

LARGEST_FRAME_BYTES = 32_000_000
_MOST_STEPS = 256  # through a header, so that false starts cannot make the work quadratic
_START = b"\xff\xd8\xff"
_START_OR_END = re.compile(b"\xff[\xd8\xd9]")
_START_OF_SCAN, _START_OF_FRAME = 0xDA, (0xC0, 0xC1, 0xC2)


class MjpegSplitter:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._at = 0  # how far the current picture is parsed; 0 before its start is found
        self._in_scan, self._steps = False, itertools.count()
        self._since_picture = 0

    def feed(self, data: bytes) -> list[bytes]:
        """The pictures that `data` completes. Those that were cut short are dropped."""
        self._buffer += data
        pictures = []
        while picture := self._next():
            pictures.append(picture)
        self._since_picture = 0 if pictures else self._since_picture + len(data)
        if self._since_picture > LARGEST_FRAME_BYTES:
            raise DeviceError("the video stream holds no JPEG pictures; enable Motion JPEG in the camera")
        return pictures

    def _next(self) -> bytes | None:
        buffer = self._buffer
        while True:
            if not self._at:
                start = buffer.find(_START)
                del buffer[: start if start >= 0 else -2]
                if start < 0:
                    return None
                self._at, self._in_scan, self._steps = 2, False, itertools.count()
            if self._in_scan:
                marker = _START_OR_END.search(buffer, self._at)
                if marker is None:
                    self._at = max(self._at, len(buffer) - 1)
                    return None
                whole, end = marker[0] == b"\xff\xd9", marker.end()
                picture = bytes(buffer[:end])
                self._drop(end if whole else end - 2)
                if whole:
                    return picture
            elif len(buffer) < self._at + 4:
                return None
            elif buffer[self._at] != 0xFF or next(self._steps) > _MOST_STEPS:
                self._drop(2)
            elif buffer[self._at + 1] == 0xFF:  # padding
                self._at += 1
            else:  # step over whole segments: EXIF data may hold a thumbnail with markers of its own
                self._in_scan = buffer[self._at + 1] == _START_OF_SCAN
                self._at += 2 + int.from_bytes(buffer[self._at + 2 : self._at + 4])

    def _drop(self, count: int) -> None:
        del self._buffer[:count]
        self._at = 0


def jpeg_size(picture: bytes) -> tuple[int, int]:
    """Height and width as the header claims them, so that a huge one is refused before it is decoded."""
    at = 2
    while at + 9 <= len(picture) and picture[at] == 0xFF:
        if picture[at + 1] in _START_OF_FRAME:
            return int.from_bytes(picture[at + 5 : at + 7]), int.from_bytes(picture[at + 7 : at + 9])
        at += 1 if picture[at + 1] == 0xFF else 2 + int.from_bytes(picture[at + 2 : at + 4])
    return 0, 0
