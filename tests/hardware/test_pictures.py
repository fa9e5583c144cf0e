"""Pictures whose pixels are not square, whose size changes or that come late, in virtual time."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trio

from activevision.behaviours.saccade import move, saccade
from activevision.behaviours.sensing import open_system
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.hardware.address import Address
from activevision.hardware.calibration import camera as calibrating
from activevision.hardware.camera import NetworkCamera
from activevision.hardware.driver import Facts
from activevision.hardware.unit import CameraSettings, Unit
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.sim.camera import SimulatedCamera
from activevision.sim.mechanism import Mechanism, SimulatedDriver
from activevision.vision.rotations import landmarks, overlap


class Sending(SimulatedDriver):
    """`send` is what its encoder does to the sensor's picture."""

    def __init__(self, gimbal, send, reports_position=True):
        super().__init__(Mechanism(gimbal), Facts(("absolute", "continuous")), reports_position)
        self.send = send

    async def next_picture(self):
        develop, send = await super().next_picture(), self.send
        return lambda: send(develop())

    async def unit(self, compute, **settings):
        camera = CameraSettings("camera", Address("", ""), hfov_deg=(48, 2.8), distortion=-0.1, **settings)
        return await Unit.of(camera, self, self, compute)


def sized(*size_px):
    return lambda bgr: cv2.resize(bgr, size_px)


def cropped(bgr):
    return bgr[60:-60]


@pytest.fixture
def gimbal(table):
    return table(rig="ptz", clutter=40, head={"frame_hz": 5}).rig.gimbals[0]


@pytest.mark.parametrize("reports_position", [True, False])
def test_16_by_9_sent_as_640_by_480_is_measured_and_made_square(gimbal, monkeypatch, reports_position):
    gimbal.spec = replace(gimbal.spec, height_px=360)
    monkeypatch.setattr(calibrating, "MOST_ZOOMS", 0)

    async def main(compute):
        unit = await Sending(gimbal, sized(640, 480), reports_position).unit(compute)
        assert unit.compass or not await calibrating.behaves_as(unit, unit.nominal())
        calibration = (await calibrating.calibrate_camera(unit)).calibration
        camera = NetworkCamera(unit, calibration)
        if reports_position:  # a later run knows the shape, unless the camera sends another
            later = await Sending(gimbal, sized(320, 240)).unit(compute)
            assert NetworkCamera(later, calibration).spec.width_px == pytest.approx(427, abs=8)
            with pytest.raises(InputError, match="calibrate` again"):
                NetworkCamera(await Sending(gimbal, sized(640, 360)).unit(compute), calibration)
        return camera.spec, await camera.read_pose(), gimbal.reading(trio.current_time())

    spec, told, true = clock.run(main, 0)
    assert spec.width_px / spec.height_px == pytest.approx(16 / 9, rel=0.03)
    assert math.degrees(spec.widest_rad) == pytest.approx(48, rel=0.04)
    assert math.degrees(told.tilt_rad - true.tilt_rad) == pytest.approx(0, abs=1.5)


def test_a_stated_aspect_ratio_is_used(gimbal):
    unit = clock.run(lambda compute: Sending(gimbal, sized(640, 480)).unit(compute, view_aspect=16 / 9), 0)
    assert unit.size_px == (853, 480)


@pytest.mark.parametrize(
    ("first", "second", "usable"),
    [
        (np.asarray, sized(1280, 960), True),
        (np.asarray, sized(960, 540), True),
        (cropped, np.asarray, True),
        (np.asarray, cropped, False),
    ],
    ids=["larger", "squeezed", "shows-more", "shows-less"],
)
def test_a_change_of_resolution_gives_the_same_view_or_none(gimbal, first, second, usable):
    driver, goal = Sending(gimbal, first), Pose(0.2, -0.5, 0.5)

    async def main(compute):
        unit, outcomes = await driver.unit(compute), []
        async with open_system(CameraSet([NetworkCamera(unit, unit.nominal())]), compute) as system:
            (before,) = await saccade(system, {system.eyes[0]: goal})
            driver.send = second
            for _ in range(2):
                try:
                    outcomes += await saccade(system, {system.eyes[0]: goal})
                except DeviceError as error:
                    outcomes.append(error)
            assert not system.eyes[0].taken
        return before, outcomes[-1]

    before, after = clock.run(main, 0)
    if usable:
        then, now = overlap(landmarks(before.bgr), landmarks(after.bgr), 640)
        assert after.bgr.shape == before.bgr.shape and np.percentile(np.abs(then - now), 90) < 6
    else:
        assert "changed from 640 x 480 to 640 x 360" in str(after)


def test_with_an_unknown_delay_a_zone_is_hidden_on_late_video_and_a_look_waits_until_it_is_gone(table):
    (gimbal,) = table(rig="ptz", head={"frame_hz": 2, "video_delay_s": 8}).rig.gimbals
    gimbal.spec, zone = replace(gimbal.spec, video_delay_s=None), Region.of_degrees((-8, 8), (-33, -17))

    async def main(compute):
        async with open_system(CameraSet([SimulatedCamera(gimbal)]), compute, [zone]) as system:
            await move(eye := system.eyes[0], Pose(1, -0.4, 0.8))
            await trio.sleep(6)
            stale = await eye.frames.next()
            return stale.bgr, (await saccade(system, {eye: Pose(1.1, -0.4, 0.8)}))[0].bgr

    stale, fresh = clock.run(main, 0)
    assert not stale[220:260, 300:340].any() and (fresh.max(2) > 0).mean() > 0.95
