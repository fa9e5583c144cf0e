"""What our parsers must do with any bytes. `python tests/fuzz/parsers.py -max_total_time=60` runs atheris."""

import sys
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

import trio
import trio.testing

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["activevision"]) if __name__ == "__main__" else nullcontext():
    from activevision.errors import DeviceError
    from activevision.hardware.address import Address
    from activevision.hardware.vapix.driver import VapixDriver
    from activevision.hardware.video import mjpeg
    from activevision.hardware.visca import messages
    from activevision.hardware.visca.driver import ViscaDriver
    from activevision.hardware.visca.link import Link


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def motion_jpeg(data, size):
    splitter = mjpeg.MjpegSplitter()
    pictures = [picture for piece in pieces(data, size) for picture in splitter.feed(piece)]
    assert pictures == mjpeg.MjpegSplitter().feed(data)
    for picture in pictures:
        assert (
            picture[:2] == b"\xff\xd8" and picture[-2:] == b"\xff\xd9" and min(mjpeg.jpeg_size(picture)) >= 0
        )


class Wire:
    """Stands in for a socket, and for an HTTP client with its thread."""

    address, status_code = Address.parse("vapix://camera"), 200

    def __init__(self, replies):
        self._replies = iter(replies)

    def read(self, *_):
        return next(self._replies, b"")

    async def recv(self, _):
        return self.read()

    async def run(self, work):
        return work()

    def web(self, target):
        return self.address.at("http", target)

    def get(self, *_):
        return self

    def close(self):
        pass


async def visca(data, size):
    wire, link = (
        Wire(pieces(data, size)),
        Link(Address.parse(f"visca://camera?framing={('sony', 'udp')[size % 2]}")),
    )

    async def ignored(_):
        pass

    async def connect():
        return wire

    wire.send, link._connect = ignored, connect
    await (driver := ViscaDriver(link, "unknown")).connect()
    position = await driver.position()
    assert position is None or max(map(abs, position)) <= 16**5 / messages.MODELS["unknown"].units_a_degree


async def vapix(data, _):
    wire = Wire(data.split(b"|"))
    wire.send = wire.get
    await (driver := VapixDriver(wire, wire)).connect()
    for low, high in (driver.facts.pan_deg, driver.facts.tilt_deg):
        assert -360 <= low <= high <= 360
    assert driver.facts.hfov_deg is None or 0 < driver.facts.hfov_deg[1] <= driver.facts.hfov_deg[0] < 180
    assert max(map(abs, await driver.position() or [0])) < 1e6


def check(data):
    """The first byte chooses the parser, and the second how the rest is cut up."""
    which, size, data = data[:1], int.from_bytes(data[1:2]) + 1, data[2:]
    with suppress(DeviceError):
        if which in (b"v", b"x"):
            trio.run(visca if which == b"v" else vapix, data, size, clock=trio.testing.MockClock(0, 0))
        else:
            motion_jpeg(data, size)


SEEDS = [
    b"m\x05--b\r\n\xff\xd8\xff\xc0\x00\x08\x08\x00\x10\x00\x10\x01\xff\xda\x00\x02ab\xff\x00\xff\xd9",
    b"v\x06\x90\x50\x00\x01\x02\x03\x0f\x0f\x00\x00\xff\x90\x50\x01\x00\x00\x00\xff" * 2,
    b"v\x0f\x01\x11\x00\x07\x00\x00\x00\x01\x90\x50\x01\x00\x00\x00\xff\x00",
    b"x\x00pan=1\ntilt=2|MinPan=-170\nMaxPan=170\nMinFieldAngle=27\nMaxFieldAngle=480|a.AbsolutePan=true|pan=1\ntilt=2",
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
