"""Opening a real rig: a file that the pictures contradict, and cameras that are down."""

import math
import tomllib
from contextlib import asynccontextmanager

import numpy as np
import pytest
import trio

from activevision.app.rigs import waiting
from activevision.app.rigs.network import NetworkRig
from activevision.app.rigs.patience import Patience
from activevision.app.rigs.placement import reconciled
from activevision.app.rigs.rig_file import RigFile
from activevision.app.rigs.runner import open_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import Mount, Pose, rotation
from activevision.hardware import unit
from activevision.hardware.address import Address
from activevision.hardware.calibration import agreement
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.driver import Axes, Facts
from activevision.hardware.http import LoginRefused
from activevision.hardware.tls import Untrusted
from activevision.runtime import clock
from activevision.sim.mechanism import Mechanism, SimulatedDriver

LEFT_M, RIGHT_M = [0, 0.45, 2.5], [0, -0.45, 2.5]
QUICK = {"speed_deg_s": 300, "video_delay_s": 0.05}


def rig_of(file, left=None, right=None, **tables):
    cameras = [table | (changes or {}) for table, changes in zip(file["camera"], (left, right), strict=True)]
    return NetworkRig(RigFile.model_validate(file | {"camera": cameras} | tables))


async def specs_of(rig, compute):
    async with rig.open(compute) as (head, _):
        return [camera.spec for camera in head.cameras]


def assert_true_mounts(specs):
    for spec, position_m in zip(specs, (LEFT_M, RIGHT_M), strict=True):
        assert spec.mount.position_m == pytest.approx(position_m, abs=0.03)
        assert spec.mount.world_from_mount == pytest.approx(np.eye(3), abs=math.radians(0.4))


@pytest.mark.parametrize(
    ("left_m", "right_m", "remedy"),
    [(RIGHT_M, LEFT_M, "swap their position_m"), ([0, 45, 250], [0, -45, 250], "in metres")],
)
def test_swapped_places_and_centimetres_are_named(emulated, left_m, right_m, remedy):
    with emulated("vapix", rig="ptz-pair", head=QUICK) as (served, _):
        rig = rig_of(tomllib.loads(served.rig_file), {"position_m": left_m}, {"position_m": right_m})
        with pytest.raises(InputError, match=remedy):
            clock.run(lambda compute: specs_of(rig, compute))
    assert not rig.stored()


def test_a_mount_five_degrees_out_is_calibrated_and_stored(emulated):
    with emulated("vapix", rig="ptz-pair", head=QUICK) as (served, _):
        rig = rig_of(tomllib.loads(served.rig_file), right={"mount_deg": [5, 0, 0]})
        assert_true_mounts(clock.run(lambda compute: specs_of(rig, compute)))
    assert rig.stored()["right"].mount


def test_a_camera_that_is_down_at_the_start_is_picked_up(emulated, caplog):
    async def main(compute):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(specs_of, rig, compute)
            async for _ in clock.Pace(10):
                if "Waiting for camera" in caplog.text:
                    break
            served.devices[0].drop_out(0)

    with emulated("vapix", head=QUICK) as (served, rig):
        rig.patience = Patience(endless=True)
        served.devices[0].drop_out(math.inf)
        clock.run(main)
    assert "no answer" in caplog.text


class Pair:
    """Two cameras in virtual time, which are down during `outages`."""

    def __init__(self, simulation, monkeypatch):
        self.simulation, self.outages, self.logins, self.refusal = simulation, {}, 0, None
        self.fixed, self.now_s = set(), 0
        self.gimbals = {gimbal.spec.name: gimbal for gimbal in simulation.rig.gimbals}
        self.file = {
            "search": {"pan_deg": [-15, 20], "tilt_deg": [-40, -20]},
            "camera": [
                {"name": name, "url": f"vapix://{name}", "position_m": place_m}
                | {"mount_deg": [0, 0, 0], "hfov_deg": [48, 2.8]}
                for name, place_m in (("left", LEFT_M), ("right", RIGHT_M))
            ],
        }
        for module in (unit, waiting):
            monkeypatch.setattr(module, "opener_for", lambda _: self._open)
            monkeypatch.setattr(module, "open_video", lambda sources, *_: self._open(sources[0]))

    @asynccontextmanager
    async def _open(self, address):
        self.logins += 1
        if self.refusal:
            raise self.refusal
        begins_s, ends_s = self.outages.get(address.host, (0, 0))

        class Driver(SimulatedDriver):
            async def position(self):
                return await super().position() or Axes(0, 0, 0)  # as a fixed camera's driver says

            async def _now_s(self):
                if begins_s <= (now_s := await super()._now_s()) < ends_s:
                    raise DeviceError("no answer")
                return now_s

        moves = () if address.host in self.fixed else ("absolute",)
        yield Driver(Mechanism(self.gimbals[address.host]), Facts(moves, videos=[address]), bool(moves))

    def run(self, main):
        """Each run goes on from the last one's time, as the gimbals do."""

        async def later(compute):
            await trio.sleep_until(self.now_s)
            try:
                return await main(compute)
            finally:
                self.now_s = trio.current_time()

        return clock.run(later, 0)

    def specs(self, rig):
        return self.run(lambda compute: specs_of(rig, compute))


@pytest.fixture
def pair(table, monkeypatch):
    return Pair(table(clutter=25, head={"frame_hz": 5}), monkeypatch)


def test_a_right_file_costs_no_calibration_and_holds_in_the_dark_once_checked(pair, caplog):
    homes = [gimbal.reading(0) for gimbal in pair.gimbals.values()]
    assert_true_mounts(pair.specs(rig := rig_of(pair.file)))
    assert not rig.stored() and pair.now_s < 15
    for gimbal, home in zip(pair.gimbals.values(), homes, strict=True):
        assert gimbal.reading(1e4).pan_rad == pytest.approx(home.pan_rad, abs=1e-3)
    pair.simulation.world.dim(pair.now_s, 0)
    assert len(pair.specs(rig)) == 2
    assert len(pair.specs(rig_of(pair.file, right={"mount_deg": [5, 0, 0]}))) == 1
    assert "do not bear out" in caplog.text


def test_the_check_sees_nothing_of_a_no_look_zone_and_does_not_calibrate(pair, monkeypatch):
    seen, landmarks = [], agreement.landmarks
    monkeypatch.setattr(agreement, "landmarks", lambda bgr: (seen.append(bgr), landmarks(bgr))[1])
    no_look = [{"pan_deg": [-60, -22]}]
    assert len(pair.specs(rig_of(pair.file, no_look=no_look))) == 2
    assert all(not bgr[:, :10].any() for bgr in seen[:2])
    with pytest.raises(InputError, match="run `activevision calibrate`"):
        pair.specs(rig_of(pair.file, right={"mount_deg": [5, 0, 0]}, no_look=no_look))


def test_a_fixed_second_camera_is_checked_where_it_looks(pair):
    gimbal = pair.gimbals["right"]
    gimbal.move(0, Pose(math.radians(-25), math.radians(-28), gimbal.spec.widest_rad))
    pair.fixed, pair.now_s = {"right"}, 5
    fixed, elsewhere = {"mount_deg": [-20, -28, 0], "hfov_deg": 48}, {"pan_deg": [100, 140]}
    with pytest.raises(InputError, match="disagree"):
        pair.specs(rig_of(pair.file, right=fixed, search=elsewhere, no_look=[{"tilt_deg": [60, 90]}]))


def test_an_outage_during_calibration_is_waited_out_and_the_cameras_go_home(pair, caplog):
    home, pair.outages["left"] = pair.gimbals["left"].reading(0), (20, 30)
    assert_true_mounts(pair.specs(rig_of(pair.file, {"mount_deg": [5, 0, 0]})))
    assert "Waiting for up to 20 s" in caplog.text
    assert pair.gimbals["left"].reading(1e4).pan_rad == pytest.approx(home.pan_rad, abs=1e-3)


def test_a_search_waits_a_while_and_an_endless_run_for_as_long_as_it_takes(pair):
    pair.outages = dict.fromkeys(pair.gimbals, (0, 3600))
    with pytest.raises(DeviceError, match="no answer"):
        pair.specs(rig := rig_of(pair.file))
    assert 20 <= pair.now_s < 21
    rig.patience = Patience(endless=True)
    assert len(pair.specs(rig)) == 2 and pair.now_s < 3630


@pytest.mark.parametrize("refusal", [LoginRefused(Address("vapix", "left")), Untrusted("it has changed")])
def test_a_wrong_password_or_certificate_is_not_tried_again(pair, refusal):
    (rig := rig_of(pair.file)).patience, pair.refusal = Patience(endless=True), refusal
    with pytest.raises(type(refusal)):
        pair.specs(rig)
    assert pair.logins == 1


def test_a_camera_that_answers_and_never_works_ends_an_endless_run(pair, monkeypatch):
    async def broken(*_):
        raise DeviceError("it stays put")

    monkeypatch.setattr(unit.Unit, "of", broken)
    (rig := rig_of(pair.file)).patience = Patience(endless=True)
    with pytest.raises(DeviceError, match="stays put"):
        pair.specs(rig)


def test_a_second_camera_joins_an_endless_run_late(pair, hammer_detector):
    async def main(compute):
        async with open_rig(rig, compute) as (system, region):
            assert trio.current_time() < back_s
            results = await find_objects(system, Request([hammer_detector], region))
            await trio.sleep_until(back_s + 20)
            return results + await find_objects(system, Request([hammer_detector], region))

    pair.specs(rig := rig_of(pair.file))
    rig.patience, pair.outages["right"] = Patience(endless=True), (0, back_s := pair.now_s + 60)
    alone, both = (result.objects[0].hypothesis.position_m for result in pair.run(main))
    assert alone is None and both == pytest.approx([2.8, 0.3, 0.87], abs=0.1)


@pytest.mark.parametrize(
    ("right_m", "mount_deg", "fault"),
    [
        ([0.03, -0.45, 2.5], [0, 0, 0], None),
        ([0.3, -0.45, 2.5], [0, 0, 0], "18 degrees from"),
        ([0.3, -0.45, 2.5], None, None),
        ([0, 1.35, 2.5], None, "swap"),
    ],
)
def test_a_calibration_is_held_against_the_files_places(right_m, mount_deg, fault):
    cameras = [
        {"name": name, "url": "vapix://host", "position_m": place_m, "mount_deg": mount_deg}
        for name, place_m in (("left", LEFT_M), ("right", right_m))
    ]
    file, lens = RigFile(camera=cameras), Calibration(widest_deg=48)
    described = dict(zip(file.names, zip(file.camera, file.settings(), strict=True), strict=True))
    measured = {"left": lens, "right": lens.placed(Mount(np.array(RIGHT_M), rotation()))}
    if fault:
        with pytest.raises(InputError, match=fault):
            reconciled(measured, described)
    else:
        assert reconciled(measured, described) == measured
