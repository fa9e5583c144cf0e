"""Servers of our own, on loopback, that answer as no camera should."""

import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.onvif.discovery import DISCOVERY_NAMESPACES, discover
from activevision.hardware.onvif.xml import envelope, parse, tag, text
from activevision.hardware.unit import CameraSettings, open_unit
from activevision.runtime import clock
from activevision.vision.pictures import jpeg

PICTURE = jpeg(np.zeros((48, 64, 3), np.uint8))
SIZE_AT = PICTURE.index(b"\xff\xc0") + 5
HUGE = PICTURE[:SIZE_AT] + b"\xfd\x00\xfd\x00" + PICTURE[SIZE_AT + 4 :]
LAUGHS = b'<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><Envelope>&b;</Envelope>'


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def answering(body):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.request.sendall(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # the client hangs up on long replies
    return serving(server)


def size_px(url, **settings):
    async def main(compute):
        async with open_unit(CameraSettings("c", Address.parse(url), **settings), compute) as unit:
            return unit.size_px

    return clock.run(main)


@pytest.mark.parametrize(
    ("scheme", "body", "message"),
    [
        ("http", b"<html>Log in</html>", "other than a whole JPEG"),
        ("http", PICTURE[:-30], "other than a whole JPEG"),
        ("http", HUGE, "huge picture"),
        ("onvif", b"<html><p>Welcome", "not ONVIF"),
        ("onvif", LAUGHS, "not ONVIF"),
        ("onvif", b"<a>" * 2_000_000, "too long"),
    ],
    ids=["page", "truncated", "huge", "not-xml", "entities", "oversized"],
)
def test_a_bad_reply_gets_a_bounded_error(scheme, body, message):
    with answering(body) as port, pytest.raises(DeviceError, match=message):
        size_px(f"{scheme}://127.0.0.1:{port}")


def test_snapshots_and_files_are_video(tmp_path):
    with answering(jpeg(np.zeros((2160, 3840, 3), np.uint8))) as port:
        assert size_px(f"http://127.0.0.1:{port}/still.jpg") == (3840, 2160)
    writer = cv2.VideoWriter(str(tmp_path / "a b.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (64, 48))
    writer.write(np.zeros((48, 64, 3), np.uint8))
    writer.release()
    assert size_px(f"file://{tmp_path}/a b.avi") == (64, 48)
    with pytest.raises(DeviceError, match="check the path"):
        size_px(f"file://{tmp_path}/none.avi")


def test_discovery_trusts_the_senders_address():
    class Camera(socketserver.BaseRequestHandler):
        def handle(self):
            data, udp = self.request
            if "NetworkVideoTransmitter" in text(parse(data, ""), "Types"):
                match = (
                    tag("d:Scopes", "onvif://www.onvif.org/name/Back%20door"),
                    tag("d:XAddrs", "http://camera.invalid:2020/onvif"),
                )
                udp.sendto(
                    envelope(tag("d:ProbeMatches", *match), namespaces=DISCOVERY_NAMESPACES),
                    self.client_address,
                )
            else:
                udp.sendto(b"noise", self.client_address)

    with serving(socketserver.UDPServer(("127.0.0.1", 0), Camera)) as port:
        assert discover(("127.0.0.1", port), 1) == {"onvif://127.0.0.1:2020": "Back door"}
