"""VISCA's numbers, framing and models, which the driver and the emulator share."""

import struct
from dataclasses import dataclass

SONY_PORT, RAW_UDP_PORT, RAW_TCP_PORT = 52381, 1259, 5678
COMMAND, INQUIRY, REPLY, CONTROL, CONTROL_REPLY = 0x0100, 0x0110, 0x0111, 0x0200, 0x0201
HEADER = struct.Struct(">HHI")  # type, length, sequence
LONGEST_BYTES, ZOOM_END = 17, 0x4000
DRIVE, ABSOLUTE, RELATIVE = b"\x01\x06\x01", b"\x01\x06\x02", b"\x01\x06\x03"
ZOOM_DRIVE, ZOOM_TO = b"\x01\x04\x07", b"\x01\x04\x47"
ASK_POSITION, ASK_ZOOM, ASK_FLIP, FLIPPED = b"\x09\x06\x12", b"\x09\x04\x47", b"\x09\x04\x66", b"\x02"
TOP_PAN_SPEED, TOP_TILT_SPEED = 0x18, 0x14
# The 20x BRC-X400's table, as shares of the zoom's travel and of its magnification.
ZOOM_CURVE = (
    (0, 0),
    (0x0DC1 / ZOOM_END, 1 / 19),
    (0x2015 / ZOOM_END, 3 / 19),
    (0x342D / ZOOM_END, 9 / 19),
    (1, 1),
)


@dataclass(frozen=True)
class Model:
    units_a_degree: float
    pan_deg: float | None = None  # each way
    tilt_deg: tuple[float, float] | None = None  # upright; image flip mirrors it
    pan_sign: int = 1
    top_tilt_speed: int = TOP_TILT_SPEED
    one_speed: bool = False  # its absolute and relative moves take 00 for the second


MODELS = {
    "unknown": Model(51.2),
    "srg-300h": Model(51.2, 170, (-20, 90), top_tilt_speed=0x17),
    "brc-x400": Model(51.2, 170, (-20, 90), top_tilt_speed=0x17, one_speed=True),
    "srg-120dh": Model(51.2, 100, (-25, 25)),
    "brc-x1000": Model(235.9, 170, (-30, 90), -1, top_tilt_speed=0x18),
    "srg-360she": Model(512, 170, (-30, 90), top_tilt_speed=0x18, one_speed=True),
    "ptzoptics": Model(14.4, 170, (-30, 90)),
}


def to_nibbles(value: float, count: int) -> bytes:
    """Two's complement, high first. What does not fit is clamped rather than wrapped round."""
    half = 16**count // 2
    whole = min(max(round(value), -half), half - 1)
    return bytes(whole >> 4 * shift & 15 for shift in reversed(range(count)))


def from_nibbles(data: bytes) -> int:
    value = sum((byte & 15) << 4 * shift for shift, byte in enumerate(reversed(data)))
    return value - 16 ** len(data) * (value >= 16 ** len(data) // 2)


def framed(kind: int, payload: bytes, sequence: int) -> bytes:
    return HEADER.pack(kind, len(payload), sequence % 2**32) + payload


class Splitter:
    """Messages out of a byte stream that merges and splits them, without their first and last bytes."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        *messages, rest = (self._rest + data).split(b"\xff")
        self._rest = rest[-LONGEST_BYTES:]
        return [
            message[1:] for message in messages if 2 <= len(message) < LONGEST_BYTES and message[0] & 0x80
        ]
