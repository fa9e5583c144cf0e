"""Checks against software that others wrote: ONVIF's schemas, two clients, and an RTSP server."""

import asyncio
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pytest

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes
from activevision.hardware.http import HttpClient
from activevision.hardware.onvif.driver import open_onvif
from activevision.hardware.video.stream import open_video
from activevision.runtime import clock
from activevision.sim.emulators.certificate import certificate_path, server_context

pytestmark = pytest.mark.filterwarnings("ignore")  # the peers' own


def test_our_onvif_requests_validate_against_the_official_schemas(emulated, monkeypatch):
    onvif, etree = pytest.importorskip("onvif"), pytest.importorskip("lxml.etree")
    schemas = {}
    for name in ("devicemgmt", "media", "ptz"):
        path = str(Path(onvif.__file__).parent / "wsdl" / f"{name}.wsdl")
        element = etree.parse(path).find(".//{http://www.w3.org/2001/XMLSchema}schema")
        schemas[element.get("targetNamespace")] = etree.XMLSchema(
            etree.fromstring(etree.tostring(element), base_url=path)
        )
    sent, send = [], HttpClient.send
    monkeypatch.setattr(
        HttpClient, "send", lambda self, path, body, *rest: sent.append(body) or send(self, path, body, *rest)
    )

    async def main(_):
        async with open_onvif(rig.cameras[0].address) as driver:
            for move in (driver.go_to, driver.go_by, driver.drive):
                await move(Axes(0.5, -0.5, 0.1))
            await driver.stop()

    with emulated("onvif", scheme="token", clutter=0) as (_, rig):
        clock.run(main)
    calls = [etree.fromstring(body)[-1][0] for body in sent]
    for call in calls:
        schemas[etree.QName(call).namespace].assertValid(call)
    assert len({call.tag for call in calls}) == 12


def test_onvif_zeep_async_drives_the_emulator(emulated, password):
    onvif = pytest.importorskip("onvif")

    async def main(port):
        camera = onvif.ONVIFCamera(
            "127.0.0.1", port, "root", password, str(Path(onvif.__file__).parent / "wsdl"), no_cache=True
        )
        try:
            await camera.update_xaddrs()
            (profile,) = await (await camera.create_media_service()).GetProfiles()
            ptz = await camera.create_ptz_service()
            await ptz.AbsoluteMove(
                {"ProfileToken": profile.token, "Position": {"PanTilt": {"x": 0.1, "y": 0.1}}}
            )
            await asyncio.sleep(1)
            return (await ptz.GetStatus({"ProfileToken": profile.token})).Position.PanTilt.x
        finally:
            await camera.close()

    with emulated("onvif", scheme="token", clutter=0) as (served, rig):
        assert asyncio.run(main(rig.cameras[0].address.port)) == pytest.approx(0.1)
        assert served.devices[0].position().pan == pytest.approx(17)


def test_axis_drives_the_emulator(emulated, password):
    axis, httpx = pytest.importorskip("axis"), pytest.importorskip("httpx")
    from axis.models.configuration import Configuration

    async def main(port):
        async with httpx.AsyncClient(trust_env=False) as session:
            device = axis.device.AxisDevice(
                Configuration(session, "127.0.0.1", username="root", password=password, port=port)
            )
            await device.vapix.ptz.control(pan=12, tilt=-30)
            await asyncio.sleep(1)
            await device.vapix.ptz.control(continuous_pantilt_move=(0, 0))

    with emulated("vapix", clutter=0) as (served, rig):
        asyncio.run(main(rig.cameras[0].address.port))
        assert np.allclose(served.devices[0].position(), (12, -30, 0))


@contextmanager
def rtsp_server(folder, scheme, codec):
    with socket.create_server(("127.0.0.1", 0)) as free, socket.create_server(("127.0.0.1", 0)) as other:
        port, secure_port = free.getsockname()[1], other.getsockname()[1]
    off = "".join(
        f"{name}: false\n" for name in ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
    )
    viewer = '{user: viewer, pass: "s3cret@#", permissions: [{action: read}]}'
    users = f"authInternalUsers: [{viewer}, {{user: any, permissions: [{{action: publish}}]}}]\n"
    settings = f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{users}paths: {{room: }}\n"
    if scheme == "rtsps":
        server_context()
        settings += f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{secure_port}\n"
        settings += f"rtspServerKey: {certificate_path()}\nrtspServerCert: {certificate_path()}\n"
    (folder / "server.yml").write_text(off + settings)
    done = threading.Event()

    def publish():
        with av.open(
            f"rtsp://127.0.0.1:{port}/room", "w", format="rtsp", options={"rtsp_transport": "tcp"}
        ) as out:
            stream = out.add_stream(
                codec,
                20,
                {"tune": "zerolatency", "preset": "ultrafast", "g": "10"},
                width=320,
                height=240,
            )
            count = 0
            while not done.wait(0.05):
                frame = av.VideoFrame.from_ndarray(np.full((240, 320, 3), min(count, 250), np.uint8), "bgr24")
                frame.pts, count = count, count + 1
                out.mux(stream.encode(frame))

    with subprocess.Popen(
        ["mediamtx", "server.yml"], cwd=folder, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            while "listener opened" not in (line := server.stdout.readline()):
                assert line
            (publisher := threading.Thread(target=publish)).start()
            while "is publishing" not in (line := server.stdout.readline()):
                assert line
            try:
                yield secure_port if scheme == "rtsps" else port
            finally:
                done.set()
                publisher.join()
        finally:
            server.terminate()


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs the mediamtx server on the PATH")
@pytest.mark.parametrize(("scheme", "codec"), [("rtsp", "libx264"), ("rtsps", "libx265")])
def test_rtsp_gives_the_newest_frame_and_keeps_its_password(tmp_path, scheme, codec):
    def brightness(password):
        async def main(_):
            async with open_video(
                [Address.parse(f"{scheme}://viewer@127.0.0.1:{port}/room", password)]
            ) as video:
                first = (await video.next_picture())().mean()
                await clock.compute_in_thread(lambda: time.sleep(1), 0)  # a slow reader
                return first, (await video.next_picture())().mean()

        return clock.run(main)

    with rtsp_server(tmp_path, scheme, codec) as port:
        first, later = brightness("s3cret@#")
        with pytest.raises(DeviceError, match="refused the login") as caught:
            brightness("wrong-s3cret")
    assert later > first + 4 and "s3cret" not in repr(caught.getrepr(chain=True, style="line"))
