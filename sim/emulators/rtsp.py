"""The least RTSP server that a decoder takes: one H.264 or H.265 track, over TCP or UDP."""

import http.client
import itertools
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from socketserver import StreamRequestHandler
from typing import Any

import cv2
import numpy as np

from activevision.sim.emulators.device import FRAME_HZ, Device
from activevision.sim.emulators.web import HOST, admits

PAYLOAD_TYPE, CLOCK_HZ, LARGEST_PAYLOAD_BYTES = 96, 90_000, 1400
_RTP_HEADER = struct.Struct(">BBHII")  # version; marker and type; sequence; time; source


def _payloads(unit: bytes, h265: bool) -> list[bytes]:
    """A NAL unit, or its fragments (RFC 6184 and RFC 7798)."""
    if len(unit) <= LARGEST_PAYLOAD_BYTES:
        return [unit]
    if h265:
        head, kind, body = bytes([unit[0] & 0x81 | 49 << 1, unit[1]]), unit[0] >> 1 & 63, unit[2:]
    else:
        head, kind, body = bytes([unit[0] & 0xE0 | 28]), unit[0] & 31, unit[1:]
    starts = range(0, len(body), LARGEST_PAYLOAD_BYTES)
    return [
        head
        + bytes([(at == 0) << 7 | (at == starts[-1]) << 6 | kind])
        + body[at : at + LARGEST_PAYLOAD_BYTES]
        for at in starts
    ]


def _packets(device: Device) -> Iterator[bytes]:
    import av

    h265, sequence, encoder = "h265" in device.quirks, itertools.count(), None
    for count, picture in enumerate(device.video()):
        frame = av.VideoFrame.from_ndarray(
            cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR), "bgr24"
        )
        if encoder is None or (encoder.width, encoder.height) != (frame.width, frame.height):
            encoder = av.CodecContext.create("libx265" if h265 else "libx264", "w")
            encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p"
            encoder.time_base, encoder.gop_size, encoder.thread_count = Fraction(1, FRAME_HZ), FRAME_HZ, 1
            encoder.sample_aspect_ratio = Fraction(4, 3) if "squeezed" in device.quirks else Fraction(1)
            encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "crf": "20"} | (
                {"x265-params": "log-level=none:pools=none"} if h265 else {}
            )
        frame.pts, ticks = count, round(device.now_s() * CLOCK_HZ) % 2**32
        units = re.split(b"\x00?\x00\x00\x01", b"".join(map(bytes, encoder.encode(frame))))[1:]
        payloads = [payload for unit in units for payload in _payloads(unit, h265)]
        for number, payload in enumerate(payloads, 1):
            kind = (number == len(payloads)) << 7 | PAYLOAD_TYPE
            yield _RTP_HEADER.pack(0x80, kind, next(sequence) % 2**16, ticks, 1) + payload


class Session(StreamRequestHandler):
    timeout, disable_nagle_algorithm = 10, True

    def __init__(self, device: Device, *arguments: Any) -> None:
        self._device, self._udp_port = device, 0
        with suppress(OSError, ValueError, http.client.HTTPException):
            super().__init__(*arguments)

    def handle(self) -> None:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.bind((HOST, 0))
            while not self._device.offline:
                method, target, _ = self.rfile.readline(4096).decode().split()
                headers = http.client.parse_headers(self.rfile)
                if not admits(self._device, method, target, headers.get("Authorization", "")):
                    status, fields, body = 401, {"WWW-Authenticate": self._device.login.challenge}, ""
                else:
                    status, fields, body = self._answer(method, headers.get("Transport", ""), udp)
                fields |= {"CSeq": headers.get("CSeq", "0"), "Content-Length": str(len(body))}
                lines = [
                    f"RTSP/1.0 {status} -",
                    *(f"{name}: {value}" for name, value in fields.items()),
                    "",
                    body,
                ]
                self.wfile.write("\r\n".join(lines).encode())
                if (method, status) == ("PLAY", 200):
                    return self._play(udp)

    def _answer(self, method: str, transport: str, udp: socket.socket) -> tuple[int, dict[str, str], str]:
        if method == "DESCRIBE":
            codec = "H265" if "h265" in self._device.quirks else "H264"
            description = (
                f"v=0\r\no=- 0 0 IN IP4 {HOST}\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP {PAYLOAD_TYPE}\r\n"
                f"a=rtpmap:{PAYLOAD_TYPE} {codec}/{CLOCK_HZ}\r\na=control:*\r\n"
            )
            return 200, {"Content-Type": "application/sdp"}, description
        if method != "SETUP":
            return 200, {}, ""
        if ports := re.search(r"client_port=(\d+)", transport):
            self._udp_port, transport = int(ports[1]), f"{transport};server_port={udp.getsockname()[1]}"
        elif "udp-only" in self._device.quirks:
            return 461, {}, ""
        return 200, {"Transport": transport, "Session": "1;timeout=86400"}, ""

    def _play(self, udp: socket.socket) -> None:
        if self._udp_port:
            udp.connect((self.client_address[0], self._udp_port))  # so that sending fails once it has gone
        for packet in _packets(self._device):
            if self._udp_port:
                udp.send(packet)
            else:
                self.wfile.write(b"$\x00" + len(packet).to_bytes(2) + packet)
