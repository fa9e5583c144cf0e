"""The driver against the emulator, over loopback and in real time."""

import json
import math
import signal
import socket
import time
from dataclasses import astuple

import numpy as np
import pytest

from activevision.app.commands.emulate import rig_file_text
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import open_system
from activevision.errors import DeviceError
from activevision.geometry.frames import Mount, Pose
from activevision.hardware.address import Address
from activevision.hardware.vapix import CameraSettings, open_vapix
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.sim.emulators import vapix as emulator
from activevision.sim.emulators.login import Login
from activevision.sim.emulators.vapix import serve_vapix

PASSWORD = 'pä:ss@w/ö"rd€'
GOAL = Pose(0.1, -0.5, 0.5)


def look(port, password=""):
    async def main(compute):
        settings = CameraSettings("c", Address.parse(f"vapix://root@127.0.0.1:{port}", password), Mount())
        async with open_vapix(settings) as camera, open_system(CameraSet([camera]), compute) as system:
            return (await saccade(system, [GOAL]))[0]

    return clock.run(main)


@pytest.mark.parametrize("scheme", ["basic", "digest"])
def test_the_login_follows_the_challenge(table, scheme):
    with serve_vapix(table(rig="ptz").rig.gimbals, Login(scheme, PASSWORD)) as (port,):
        frame = look(port, PASSWORD)
        with pytest.raises(DeviceError, match="refused the login") as caught:
            look(port, "wrong-secret")
    assert frame.bgr.shape == (480, 640, 3) and np.allclose(astuple(frame.pose), astuple(GOAL), atol=2e-3)
    assert "wrong-secret" not in str(caught.value)


def test_a_refusal_with_status_200_is_an_error(table, monkeypatch):
    control = emulator.control
    monkeypatch.setattr(
        emulator, "control", lambda d, a: "Error:\r\nPTZ is locked" if "pan" in a else control(d, a)
    )
    with (
        serve_vapix(table(rig="ptz").rig.gimbals, Login()) as (port,),
        pytest.raises(DeviceError, match="PTZ is locked"),
    ):
        look(port)


def test_an_unreachable_camera_gets_one_line(command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = command(
            "run",
            "find-object",
            "--target",
            "hammer",
            "--rig",
            f"vapix://root:s3cret@127.0.0.1:{unused.getsockname()[1]}",
        )
    assert done.returncode == 3 and "check its address" in done.stderr.splitlines()[-1]
    assert "s3cret" not in done.stderr and "Traceback" not in done.stderr


def test_the_command_finds_a_hammer_through_the_emulate_command(command, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    # Real time never repeats, so the scene must not be one that the detector finds only narrowly.
    with command("emulate", "vapix", "--scenario", "moved", "--login", "digest", background=True) as server:
        try:
            lines = []
            while sum(line.startswith("hfov_deg") for line in lines) < 2:
                lines.append(server.stdout.readline())
                assert lines[-1], server.stderr.read()
            (tmp_path / "rig.toml").write_text("".join(lines))
            done = command(
                "run", "find-object", "--target", "hammer", "--rig", "rig.toml", "--json", "--out", "out"
            )
        finally:
            server.terminate()
    assert done.returncode == 0, done.stderr
    assert math.dist(json.loads(done.stdout)["objects"][0]["position_m"], (2.8, 1.0, 0.865)) < 0.15
    assert PASSWORD not in done.stderr + (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_motors(table, command, tmp_path, number):
    rig = table(rig="ptz", region={"pan_deg": [130, 160]}, head={"speed_deg_s": 10}).rig
    (gimbal,) = rig.gimbals
    with serve_vapix(rig.gimbals, Login()) as ports:
        (tmp_path / "rig.toml").write_text(rig_file_text(rig, ports, Login()))
        with command(
            "run", "find-object", "--target", "hammer", "--rig", "rig.toml", background=True
        ) as client:
            while gimbal.reading(1e6).pan_rad == 0 and client.poll() is None:  # until a move is planned
                time.sleep(0.05)
            client.send_signal(number)
            _, errors = client.communicate(timeout=60)
    assert client.returncode == 130 and "Traceback" not in errors
    assert gimbal.reading(1e6).pan_rad < math.radians(100)
