"""The drivers against the emulators, over loopback and in real time."""

import json
import math
import socket

import numpy as np
import pytest
import trio

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, opener_for
from activevision.hardware.unit import open_unit
from activevision.runtime import clock
from activevision.sim.emulators import vapix
from activevision.sim.emulators.quirks import QUIRKS

FIND = ("run", "find-object", "--target", "hammer")


# These have tests of their own, where the camera is checked first or the client's patience is cut short.
ELSEWHERE = ("stuck-position", "squeezed", "late-video", "resizes", "image-flip", "optional-stalls")


@pytest.mark.parametrize("quirk", [quirk for quirk in QUIRKS if quirk not in ELSEWHERE])
def test_a_camera_moves_and_shows_a_picture_under_each_quirk(emulated, step, quirk):
    with emulated(QUIRKS[quirk], quirk, clutter=0) as (served, rig):
        moved, bgr = step(rig.cameras[0])
        assert not served.devices[0].moving()
    assert np.allclose(moved[:2], (9, -4), atol=2.1) and bgr.shape == (480, 640, 3)


@pytest.mark.parametrize("framing", ["udp", "tcp"])
def test_visca_without_sonys_framing(emulated, step, framing):
    with emulated("visca", framing=framing, clutter=0) as (_, rig):
        assert np.allclose(step(rig.cameras[0])[0], (9, -4, 0), atol=0.05)


def test_a_refusal_with_status_200_is_an_error(emulated, step, monkeypatch):
    control = vapix.control
    monkeypatch.setattr(
        vapix, "control", lambda d, a: control(d, a) if "query" in a else "Error:\r\nPTZ is locked"
    )
    with emulated("vapix", clutter=0) as (_, rig), pytest.raises(DeviceError, match="PTZ is locked"):
        step(rig.cameras[0])


def test_a_cancelled_timed_move_is_stopped_though_the_camera_would_run_on(emulated):
    async def main(compute):
        async with open_unit(rig.cameras[0], compute) as unit:
            with trio.move_on_after(0.5):
                await unit.steering.run_motors(np.array([0.1, 0, 0]), np.array([60, 0, 0]))
            await trio.sleep(0.3)
            return served.devices[0].position().pan, served.devices[0].moving()

    with emulated("onvif", "ignores-timeout", "no-stop", clutter=0) as (served, rig):
        pan_deg, moving = clock.run(main)
    assert pan_deg > 1 and not moving


@pytest.mark.parametrize("scheme", ["vapix", "onvif", "visca", "rtsp"])
def test_an_unreachable_camera_gets_one_line(command, scheme):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = command(*FIND, "--rig", f"{scheme}://root:s3cret@127.0.0.1:{unused.getsockname()[1]}")
    assert done.returncode == 3 and "check" in done.stderr.splitlines()[-1]
    assert "s3cret" not in done.stderr and "Traceback" not in done.stderr


def test_the_command_finds_a_hammer_through_the_emulate_command(command, tmp_path, password):
    # Real time never repeats, so the scene must not be one that the detector finds only narrowly.
    with command("emulate", "vapix", "--scenario", "moved", "--login", "digest", background=True) as server:
        try:
            lines = []
            while sum(line.startswith("hfov_deg") for line in lines) < 2:
                lines.append(server.stdout.readline())
                assert lines[-1], server.stderr.read()
            (tmp_path / "rig.toml").write_text("".join(lines))
            done = command(*FIND, "--rig", "rig.toml", "--json", "--out", "out", "--record", "run.mcap")
        finally:
            server.terminate()
    assert done.returncode == 0, done.stderr
    assert math.dist(json.loads(done.stdout)["objects"][0]["position_m"], (2.8, 1.0, 0.865)) < 0.2
    assert password not in done.stderr + (tmp_path / "out" / "report.html").read_text()
    assert password[:6].encode() not in (tmp_path / "run.mcap").read_bytes()


def test_doctor_believes_the_picture_rather_than_the_camera(emulated, command, tmp_path):
    with emulated("onvif", "ignores-absolute") as (served, _):
        (tmp_path / "rig.toml").write_text(served.rig_file)
        done = command("doctor", "--rig", "rig.toml", "--json")
    works = {check["name"]: check["works"] for check in json.loads(done.stdout)["camera"]}
    assert done.returncode == 0 and works["continuous moves"] and works["stop"]
    assert not works["absolute moves"] and not works["angles and lens"]


def test_a_third_party_driver_is_found_by_its_entry_point(tmp_path, monkeypatch, examples):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info" / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info" / "entry_points.txt").write_text(
        "[activevision.drivers]\npelco = pelco_driver:open_pelco\n"
    )
    for folder in (tmp_path, examples / "driver"):
        monkeypatch.syspath_prepend(folder)

    async def main(_):
        async with opener_for("pelco")(
            Address.parse(f"pelco://127.0.0.1:{server.getsockname()[1]}")
        ) as driver:
            await driver.drive(Axes(1, 0, 0))
            await driver.stop()

    with socket.create_server(("127.0.0.1", 0)) as server:
        clock.run(main)
        received = []
        for _ in range(2):
            with server.accept()[0] as connection:
                received.append(connection.recv(64).hex(" "))
    assert received == ["ff 01 00 02 3f 00 42", "ff 01 00 00 00 00 01"]


def test_calibrate_places_a_steerable_camera_by_a_fixed_one_and_later_runs_use_it(
    emulated, command, tmp_path
):
    with emulated("onvif", scheme="basic", rig="ptz-pair", clutter=60, head={"speed_deg_s": 200}) as (
        served,
        _,
    ):
        fixed = served.urls[0].replace("onvif://", "http://") + "/stream.mjpg"
        (tmp_path / "rig.toml").write_text(
            f'[[camera]]\nname = "fixed"\nurl = "{fixed}"\nhfov_deg = 48\ndistortion ='
            f" -0.1\nmount_deg = [0, -25, 0]\n"
            f'[[camera]]\nname = "ptz"\nurl = "{served.urls[1]}"'
        )
        done = command("calibrate", "--rig", "rig.toml", "--baseline-m", "0.9", "--json")
        assert done.returncode == 0, done.stderr
        camera = json.loads(done.stdout)["cameras"]["ptz"]
        assert camera["widest_deg"] == pytest.approx(48, rel=0.02)
        assert camera["position_m"] == pytest.approx([0, -0.9, 0], abs=0.1)
        done = command(*FIND, "--rig", "rig.toml", "--timeout", "0.01")
    assert done.returncode == 3 and "Calibrating" not in done.stderr and "not used" not in done.stderr
