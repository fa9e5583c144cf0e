"""The Dynamixel driver, through the maker's SDK, against the emulator on a pseudo-terminal."""

import math
import time
from contextlib import ExitStack

import pytest

from activevision.errors import ActiveVisionError, DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, opener_for
from activevision.hardware.dynamixel import table as registers
from activevision.hardware.steering import Encoders
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.dynamixel import serve_servos
from activevision.sim.emulators.login import Login
from activevision.sim.mechanism import Mechanism

pytest.importorskip("dynamixel_sdk", reason="needs the extra `dynamixel`")


@pytest.fixture
def device(table):
    (gimbal,) = table(rig="ptz", clutter=0).rig.gimbals
    return Device(Mechanism(gimbal), Login(), frozenset(), time.monotonic())


@pytest.fixture
def head(device):
    with serve_servos(device) as served:
        yield served


def opened(path, options=""):
    return opener_for("dynamixel")(Address.parse(f"dynamixel://{path}{options}"))


def goal_deg(device):
    pose = device.mechanism.gimbal.reading(1e6)
    return math.degrees(pose.pan_rad), math.degrees(pose.tilt_rad)


def test_our_registers_are_those_of_the_makers_tables():
    from dynamixel_easy_sdk.control_table import ControlTable

    names = {"MAX_POSITION": "Max Position Limit", "MIN_POSITION": "Min Position Limit"}
    ours = {key: each for key, each in vars(registers).items() if isinstance(each, registers.Register)}
    models = registers.MODELS & ControlTable.parsingModelList().keys()
    assert len(models) > 30
    for model in models:
        for key, register in ours.items():
            theirs = ControlTable.getControlTable(model)[names.get(key) or key.replace("_", " ").title()]
            assert (theirs.address, theirs.size) == register


async def test_it_finds_the_rate_and_comes_to_rest_though_the_servos_flicker(device):
    with serve_servos(device, 1_000_000) as (path, servos):
        servos[1].flickers = True
        async with opened(path) as driver:
            await driver.go_to(Axes(20, -35, 0))
            assert goal_deg(device) == pytest.approx((20, -35), abs=0.05)
            assert await Encoders(driver).at_rest() == pytest.approx((20, -35, 0), abs=0.2)
    assert servos[1].registers[registers.GOAL_POSITION] < 2048
    assert all(servo.registers[registers.TORQUE_ENABLE] and not servo.lurched for servo in servos.values())


async def test_factory_limits_are_narrowed_and_the_owners_are_kept(device, head):
    path, servos = head
    servos[1].registers |= {registers.MIN_POSITION: 512, registers.MAX_POSITION: 2560}
    async with opened(path) as driver:
        assert (driver.facts.pan_deg, driver.facts.tilt_deg) == ((-45, 135), (-45, 45))
        await driver.go_to(Axes(-80, -80, 0))
    assert goal_deg(device) == pytest.approx((-45, -45))


async def test_a_head_that_has_sunk_is_first_lifted_within_its_limits(device, head):
    device.mechanism.go_to(-100, Axes(0, -60, 0))
    async with opened(head[0]) as driver:
        await driver.explore()
    assert goal_deg(device) == pytest.approx((0, -45))


async def test_a_stop_holds_the_head_where_it_is(device, head, monkeypatch):
    monkeypatch.setattr(device, "now_s", lambda: 0.0)
    async with opened(head[0]) as driver:
        await driver.go_to(Axes(80, -30, 0))
        monkeypatch.setattr(device, "now_s", lambda: 0.4)
        here = await driver.position()
        await driver.stop()
    assert 10 < here.pan < 60 and goal_deg(device)[0] == pytest.approx(here.pan, abs=0.1)


async def test_it_carries_on_gently_after_the_plug_was_pulled(device, tmp_path):
    with ExitStack() as plug:
        (link := tmp_path / "ttyUSB0").symlink_to(plug.enter_context(serve_servos(device))[0])
        async with opened(link) as driver:
            await driver.go_to(Axes(5, -30, 0))
            plug.close()
            link.unlink()
            with pytest.raises(DeviceError, match="USB cable"):
                await driver.position()
            path, servos = plug.enter_context(serve_servos(device))
            link.symlink_to(path)
            await driver.go_to(Axes(-10, -20, 0))
    assert goal_deg(device) == pytest.approx((-10, -20), abs=0.05) and not servos[1].lurched


@pytest.mark.parametrize(
    ("options", "changes", "cause"),
    [
        ("?tilt=7", {}, "no answer from servo 7"),
        ("?baud=115200", {}, "at 115200 baud"),
        ("?baud=1234", {}, "cannot use 1234 baud"),
        ("?pan=x", {}, "bad pan"),
        ("?pan=2", {}, "both servo 2"),
        ("?speed=2", {}, "unknown speed"),
        ("", {registers.MODEL_NUMBER: 350}, "model 350"),
        ("", {registers.OPERATING_MODE: 1}, "position control"),
        ("", {registers.DRIVE_MODE: 4}, "velocity-based"),
        ("", {registers.MAX_POSITION: 500}, "face forward"),
    ],
)
async def test_a_head_that_cannot_be_driven_is_left_limp_and_the_cause_named(head, options, changes, cause):
    path, servos = head
    servos[2].registers |= changes
    with pytest.raises(ActiveVisionError, match=cause):
        async with opened(path, options):
            pass
    assert not any(servo.registers[registers.TORQUE_ENABLE] for servo in servos.values())


async def test_an_overload_and_a_second_user_are_named(head):
    path, servos = head
    async with opened(path) as driver:
        with pytest.raises(DeviceError, match="another program"):
            async with opened(path):
                pass
        servos[2].overloaded = True
        with pytest.raises(DeviceError, match="overload"):
            await driver.position()
