"""Calibration and the fallbacks, on simulated mechanisms in virtual time."""

import math
from dataclasses import astuple

import numpy as np
import pytest
import trio

from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.sensing import open_system
from activevision.bench.calibration import trial
from activevision.bench.judging import lies_on
from activevision.bench.settings import Settings
from activevision.errors import InputError
from activevision.hardware.address import Address
from activevision.hardware.calibration.camera import behaves_as
from activevision.hardware.calibration.model import RigCalibration
from activevision.hardware.camera import NetworkCamera
from activevision.hardware.driver import Axes, Facts
from activevision.hardware.unit import CameraSettings, Unit
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.sim.gimbal import CHEAP
from activevision.sim.mechanism import Mechanism, SimulatedDriver


async def unit_of(gimbal, compute, moves=("absolute",), reports_position=True, **wiring):
    driver = SimulatedDriver(Mechanism(gimbal, **wiring), Facts(moves), reports_position)
    return await Unit.of(
        CameraSettings("camera", Address("", ""), gimbal.spec.mount, (48, 2.8)), driver, driver, compute
    )


def test_a_mis_mounted_pair_with_unknown_lenses_is_calibrated():
    hfov_error, pointing_deg, range_error, _, duration_s = trial(Settings(split="tuning"), 1)
    assert hfov_error < 0.02 and pointing_deg < 0.3 and range_error < 0.03 and duration_s < 90


@pytest.mark.parametrize(
    ("wiring", "right"), [({}, True), ({"tilt_scale": -1}, False), ({"pan_scale": 1.5}, False)]
)
def test_wrong_axes_are_noticed_before_they_give_a_wrong_place(table, wiring, right):
    async def main(compute):
        unit = await unit_of(table(rig="ptz", clutter=25).rig.gimbals[0], compute, **wiring)
        return await behaves_as(unit, unit.nominal())

    assert clock.run(main, 0) == right


def test_the_cheap_camera_finds_a_hammer_by_timed_moves_and_its_picture_alone(table, hammer_detector):
    simulation = table(rig="ptz", clutter=25, hardware=CHEAP)

    async def main(compute):
        unit = await unit_of(simulation.rig.gimbals[0], compute, ("continuous",), reports_position=False)
        async with open_system(CameraSet([NetworkCamera(unit, unit.nominal())]), compute) as system:
            return (
                await find_objects(system, Request([hammer_detector], simulation.rig.region, go_back=False))
            )[0]

    assert lies_on(clock.run(main, 0).objects[0].hypothesis, simulation.world.thing("hammer"))


def test_a_glide_that_is_not_renewed_is_stopped(table):
    (gimbal,) = table(rig="ptz", clutter=0).rig.gimbals

    async def main(compute):
        unit = await unit_of(gimbal, compute, ("absolute", "continuous"))
        async with open_system(CameraSet([camera := NetworkCamera(unit, unit.nominal())]), compute):
            await camera.glide(0.2, 0)
            await trio.sleep(1)
        return trio.current_time()

    assert (
        gimbal.reading(clock.run(main, 0) + 0.5) == gimbal.reading(1e6)
        and 0 < gimbal.reading(1e6).pan_rad < 0.25
    )


def test_a_released_calibration_file_opens_and_a_damaged_one_is_named(stored, tmp_path):
    camera = RigCalibration.load(stored / "calibration-1.json").cameras["right"]
    pose = camera.pose(Axes(10, -20, 0.5))
    assert np.allclose(astuple(pose)[:2], np.radians([-15, -18])) and math.degrees(
        pose.hfov_rad
    ) == pytest.approx(12.7, abs=0.1)
    assert camera.mount.position_m.tolist() == [0, -0.9, 0]
    (tmp_path / "c.json").write_text((stored / "calibration-1.json").read_text()[:-20])
    with pytest.raises(InputError, match="calibrate` again"):
        RigCalibration.load(tmp_path / "c.json")
