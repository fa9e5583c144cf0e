"""No motor is left running, and none is driven by a position or a picture that cannot be believed."""

import math
import os
import signal
import subprocess
import sys
import time
from dataclasses import astuple, replace

import numpy as np
import pytest
import trio

from activevision.behaviours.pursuit import Pursuit
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import open_system
from activevision.errors import ActiveVisionError, DeviceError
from activevision.geometry.frames import Pose
from activevision.hardware.address import Address
from activevision.hardware.bursts import Bursts
from activevision.hardware.calibration import camera as calibrating
from activevision.hardware.camera import NetworkCamera
from activevision.hardware.doctor import examine
from activevision.hardware.driver import Axes, Facts, opener_for
from activevision.hardware.unit import CameraSettings, Unit
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Sighting
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.sim.mechanism import Mechanism, SimulatedDriver

EVERY_MOVE = Facts(("absolute", "relative", "continuous"))
# The command's own entry point, with a command that turns the camera for ever in place of a search.
TURNING = """
import sys, numpy as np
from activevision.app import cli
from activevision.hardware.address import Address
from activevision.hardware.driver import opener_for
from activevision.hardware.guard import guarded
from activevision.hardware.steering import Encoders, Steering
from activevision.runtime import clock

@cli.app.command()
def turn(rig: str = "", guard: bool = False):
    async def main(_):
        address = Address.parse(rig)
        async with opener_for(address.scheme)(address) as driver, guarded(driver, address) as wrapped:
            steering = Steering(wrapped if guard else driver, Encoders(driver), ())
            await steering.run_motors(np.array([0.01, 0, 0]), np.array([600, 0, 0]))
    clock.run(main)

cli.main()
"""


def until(condition):
    deadline_s = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("protocol", "name", "guard"),
    [
        *(("vapix", name, False) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")),
        ("vapix", "SIGKILL", True),
        ("visca", "SIGSTOP", True),
        ("onvif", "SIGKILL", False),
    ],
)
def test_however_a_run_ends_the_motors_stop(emulated, protocol, name, guard):
    def ordinary_signals():
        for number in (signal.SIGHUP, signal.SIGQUIT):  # the tests may be running under nohup
            signal.signal(number, signal.SIG_DFL)

    with emulated(protocol, scheme="none", clutter=0) as (served, _):
        line, (device,) = ["turn", "--rig", served.urls[0], *["--guard"] * guard], served.devices
        with subprocess.Popen(
            [sys.executable, "-c", TURNING, *line], preexec_fn=ordinary_signals, start_new_session=True
        ) as client:
            try:
                until(device.moving)
                os.killpg(client.pid, getattr(signal, name))
                until(lambda: not device.moving())
                assert device.position().pan < 150  # short of its end stop
                if name not in ("SIGKILL", "SIGSTOP"):
                    assert client.wait(60) == 130
            finally:
                client.send_signal(signal.SIGCONT)
                client.send_signal(signal.SIGINT)


def test_an_onvif_move_lasts_a_second_unless_it_is_renewed(emulated, monkeypatch):
    async def main(_):
        async with opener_for("onvif")(rig.cameras[0].address) as driver:
            await driver.drive(Axes(0.1, 0, 0))

    with emulated("onvif", clutter=0) as (served, rig):
        timeouts_s = []
        monkeypatch.setattr(served.devices[0], "drive", lambda _, timeout_s: timeouts_s.append(timeout_s))
        clock.run(main)
    assert timeouts_s == [1]


def test_a_burst_that_shows_no_progress_is_never_lengthened():
    bursts, runs = Bursts(), []
    for moved in (2, 8, 0, 0, 0):  # it reaches its stop
        runs.append(bursts.plan(100))
        bursts.note(*runs[-1], moved, 0.1)
    assert runs[2] == runs[3] == runs[4] and bursts.plan(-100)[0] < 0


class Watched(SimulatedDriver):
    """Keeps the farthest that the camera strayed, in degrees."""

    def __init__(self, gimbal, facts=EVERY_MOVE, stuck=None, frozen=False):
        super().__init__(Mechanism(gimbal), facts)
        self.gimbal, self._stuck, self._frozen, self.farthest_deg = gimbal, stuck, frozen, 0.0

    def away_deg(self):
        return math.dist(self._mechanism.position(trio.current_time())[:2], (0, -25))

    async def position(self):
        position = await super().position()
        return self._stuck or position

    async def next_picture(self):
        develop = await super().next_picture()
        self.farthest_deg = max(self.farthest_deg, self.away_deg())
        return self.gimbal.picture(0) if self._frozen else develop

    async def unit(self, compute, **settings):
        camera = CameraSettings(
            "camera", Address("", ""), self.gimbal.spec.mount, (48, 2.8), -0.1, **settings
        )
        return await Unit.of(camera, self, self, compute)


def gimbal_of(table, **head):
    return table(rig="ptz", clutter=25, head={"frame_hz": 5} | head).rig.gimbals[0]


@pytest.mark.parametrize(("stuck", "delay_s"), [(Axes(0, 0, 0), 0.15), (None, 10), (Axes(0, 0, 0), 4)])
def test_a_stuck_position_or_late_video_still_gives_the_right_direction(table, stuck, delay_s):
    driver = Watched(gimbal := gimbal_of(table, video_delay_s=delay_s), stuck=stuck)
    goal = Pose(math.radians(12), math.radians(-30), math.radians(48))

    async def main(compute):
        unit = await driver.unit(compute)
        assert bool(unit.compass) == bool(stuck) and unit.delay_s == pytest.approx(delay_s, abs=0.5)
        async with open_system(CameraSet([NetworkCamera(unit, unit.nominal())]), compute) as system:
            (frame,) = await saccade(system, {system.eyes[0]: goal})
        return frame, gimbal.reading(trio.current_time() - delay_s)

    frame, exposed = clock.run(main, 0)
    assert np.allclose(astuple(frame.pose)[:2], astuple(exposed)[:2], atol=math.radians(1.5))
    assert (
        np.allclose(astuple(exposed)[:2], astuple(goal)[:2], atol=math.radians(4))
        and driver.farthest_deg < 35
    )


def test_moves_from_before_the_run_do_not_pass_for_its_own_on_late_video(table):
    driver = Watched(gimbal := gimbal_of(table, video_delay_s=4))

    async def main(compute):
        gimbal.move(0, Pose(0.3, -0.5, gimbal.spec.widest_rad))
        await trio.sleep(2.5)
        return (await driver.unit(compute)).delay_s

    assert clock.run(main, 0) == pytest.approx(4, abs=0.5)


def test_a_frozen_picture_is_named_and_the_camera_is_left_where_it_was(table):
    driver = Watched(gimbal_of(table), frozen=True)

    async def main(compute):
        with pytest.raises(DeviceError, match="position changes, but its picture does not"):
            await driver.unit(compute)
        return driver.away_deg()

    assert clock.run(main, 0) < 0.1 and driver.farthest_deg < 6


def test_a_rig_with_no_look_zones_is_checked_without_its_pictures(table):
    driver = Watched(gimbal_of(table), frozen=True)
    unit = clock.run(lambda compute: driver.unit(compute, private=True), 0)
    assert unit.delay_s is None and unit.landmark is None and not unit.compass


@pytest.mark.parametrize(
    "check",
    [
        calibrating.calibrate_camera,
        lambda u: calibrating.behaves_as(u, u.nominal()),
        lambda u: examine(u, None),
    ],
)
def test_a_check_that_fails_sends_the_camera_home(table, check):
    driver = Watched(gimbal_of(table))

    async def main(compute):
        async def failing(work, cost_s):
            if driver.away_deg() > 1 and not failed:
                failed.append(True)
                raise DeviceError("a damaged picture")
            return await compute(work, cost_s)

        failed = []
        with pytest.raises(ActiveVisionError, match="damaged"):
            await check(replace(await driver.unit(compute), compute=failing))
        return driver.away_deg()

    assert clock.run(main, 0) < 0.1


@pytest.mark.parametrize("disturbed", [False, True])
def test_someone_elses_move_is_noticed_during_pursuit(table, hammer_detector, disturbed):
    simulation = table(rig="ptz", clutter=6)
    (gimbal,), hammer = simulation.rig.gimbals, simulation.world.thing("hammer")
    simulation.world.animate(0, "hammer", lambda time_s: hammer.position_m - [0, 0.3 * max(time_s - 1, 0), 0])
    theirs = Pose(-0.4, -0.3, gimbal.spec.widest_rad)

    async def main(compute):
        async def unheard(_):
            await trio.lowlevel.checkpoint()

        async def disturb():
            await trio.sleep_until(3)
            assert eye.steering
            if disturbed:
                gimbal.move(trio.current_time(), theirs)

        async with open_system(simulation.rig.head, compute) as system, trio.open_nursery() as nursery:
            frame = await (eye := system.eyes[0]).frames.next()
            size_px = hammer.model.size_m.max() / 3 * frame.view.lens.focal_px
            seen = Sighting(frame.shot, Detection.around(frame.view.project(hammer.centre_m), size_px, 3))
            nursery.start_soon(disturb)
            with trio.move_on_at(4.5):
                await Pursuit(system, eye, hammer_detector, seen, unheard).run()
            return eye.taken

    assert clock.run(main, 0) == disturbed
    assert np.allclose(astuple(gimbal.reading(99)), astuple(theirs)) == disturbed


def test_in_the_dark_a_position_that_changes_is_believed(table):
    simulation = table(rig="ptz", head={"frame_hz": 5, "noise": 6})
    simulation.world.dim(-1, 0.002)
    unit = clock.run(Watched(simulation.rig.gimbals[0]).unit, 0)
    assert unit.delay_s is None and not unit.compass


def test_the_stop_after_a_glide_waits_for_someone_elses_move(table):
    driver, theirs = Watched(gimbal := gimbal_of(table)), Pose(-1.2, -0.3, 0.8)

    async def main(compute):
        unit = await driver.unit(compute)
        async with open_system(CameraSet([camera := NetworkCamera(unit, unit.nominal())]), compute):
            await camera.glide(0.1, 0)
            await trio.sleep(0.2)
            gimbal.move(trio.current_time(), theirs)
            await trio.sleep(3)

    clock.run(main, 0)
    assert np.allclose(astuple(gimbal.reading(1e6)), astuple(theirs))
