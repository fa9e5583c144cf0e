"""Each kind of thing that can go wrong between the room and the answer, on each kind of head."""

import math
import re
from dataclasses import astuple

import cv2
import numpy as np
import pytest
import trio

from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.gaze_goals import Angles, look_at
from activevision.runtime.system import alongside

RIGS = ["ptz", "ptz-pair", "stereo-head"]
SPOILERS = {
    "dark": lambda bgr: bgr // 12,
    "dazzled": lambda bgr: cv2.add(bgr, 240),
    "blank": lambda bgr: np.full_like(bgr, 128),
    "blurred": lambda bgr: cv2.GaussianBlur(bgr, (0, 0), bgr.shape[1] / 45),
}


def run(simulation, behaviour):
    return on_rig(VirtualRig("", 0, simulation.rig, simulation), behaviour)


def searched(simulation, recogniser, **options):
    (result,) = run(
        simulation, lambda system, region: find_objects(system, Request([recogniser], region, **options))
    )
    return result


def spoil(simulation, picture):
    """`picture(true, time_s)` makes each frame, where `true(time_s)` would make the real one."""
    for source in [simulation.rig.stereo] if simulation.rig.stereo else simulation.rig.gimbals:

        def spoilt(time_s, *which, true=source.picture):
            return lambda: picture(lambda at_s: true(at_s, *which)(), time_s)

        source.picture = spoilt


@pytest.mark.parametrize("rig", ["ptz", "stereo-head"])
@pytest.mark.parametrize("fault", SPOILERS)
def test_a_spoilt_picture_never_says_absent(table, hammer_detector, rig, fault):
    simulation = table(rig=rig, head={"frame_hz": 5})
    spoil(simulation, lambda true, time_s: SPOILERS[fault](true(time_s)))
    result = searched(simulation, hammer_detector)
    assert result.status == "incomplete" and re.search(
        fault.replace("blurred", "blurred|blank"), result.reason
    )


@pytest.mark.parametrize("fault", SPOILERS)
def test_a_spoilt_close_up_rejects_nothing(table, hammer_detector, fault):
    simulation = table(rig="ptz")
    (gimbal,) = simulation.rig.gimbals
    spoil(
        simulation, lambda true, s: SPOILERS[fault](true(s)) if gimbal.reading(s).hfov_rad < 0.8 else true(s)
    )
    result = searched(simulation, hammer_detector)
    assert (result.objects or result.doubtful)[0].hypothesis.probability > 0.3 and result.status != "absent"


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize("frozen_at_s", [0, 1.2])
def test_frozen_video_never_says_absent(table, hammer_detector, rig, frozen_at_s):
    simulation = table(rig=rig, head={"frame_hz": 5}, region={"pan_deg": [50, 170], "tilt_deg": [-40, -20]})
    spoil(simulation, lambda true, time_s: true(min(time_s, frozen_at_s)))
    result = searched(simulation, hammer_detector)
    assert result.status == "incomplete" and "same picture" in result.reason


def test_a_hammer_is_found_once_the_light_is_back(table, hammer_detector):
    lights = [{"action": "dim", "level": 0}, {"at_s": 1.2, "action": "dim", "level": 1}]
    assert searched(table(rig="ptz", event=lights), hammer_detector).status == "found"


@pytest.mark.parametrize("level", [0.004, 0.02, 0.05])
def test_no_level_of_light_gives_absent(table, hammer_detector, level):
    assert (
        searched(table(rig="ptz", event=[{"action": "dim", "level": level}]), hammer_detector).status
        != "absent"
    )


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize(("seed", "seconds"), [(1, 5), (2, 3)])
def test_a_moving_hammer_is_never_absent(table, hammer_detector, rig, seed, seconds):
    slide = {"action": "shuttle", "object": "hammer", "position_m": [2.8, -0.4], "seconds": seconds}
    result = searched(table(rig=rig, seed=seed, clutter=4, event=[slide]), hammer_detector)
    assert result.status == "found"


@pytest.mark.parametrize("rig", RIGS)
@pytest.mark.parametrize("second_m", [(2.8, 0.13), (2.8, -0.05)])
def test_neighbours_are_two_and_each_is_in_its_place(table, hammer_detector, rig, second_m):
    places_m = [(2.8, 0.3), second_m]
    hammers = [{"name": str(at_m), "style": "claw", "position_m": at_m} for at_m in places_m]
    result = searched(table(rig=rig, clutter=0, object=hammers), hammer_detector, find_all=True)
    assert len(result.objects) == 2
    if rig != "ptz":
        found_m = sorted((each.hypothesis.position_m for each in result.objects), key=lambda at_m: -at_m[1])
        assert max(math.dist(a[:2], b) for a, b in zip(found_m, places_m, strict=True)) < 0.12


def test_a_stereo_head_with_peaks_unvisited_is_not_done(table, hammer_detector):
    result = searched(table(rig="stereo-head", clutter=40, object=[]), hammer_detector, most_saccades=2)
    assert (result.status, result.saccades) == ("incomplete", 2) and "--max-saccades" in result.reason


def test_the_moves_of_others_do_not_count_against_a_search(table, hammer_detector):
    async def behaviour(system, region):
        async def fidget():
            await trio.sleep(0.3)
            for pan_deg in range(0, 50, 10):
                await look_at(system, Angles(pan_deg, 0), priority=9)

        async with alongside(fidget):
            return await find_objects(system, Request([hammer_detector], region, most_saccades=5))

    (result,) = run(table(rig="ptz"), behaviour)
    assert result.status == "found"


@pytest.mark.parametrize("cancelled", [False, True])
def test_an_interrupted_search_leaves_the_cameras_at_their_first_home(table, hammer_detector, cancelled):
    simulation = table(rig="ptz")
    (gimbal,) = simulation.rig.gimbals
    home = astuple(gimbal.reading(0))

    async def behaviour(system, region):
        async with trio.open_nursery() as first:
            first.start_soon(find_objects, system, Request([hammer_detector], region))
            while gimbal.reading(trio.current_time()).hfov_rad > 0.5:  # noqa: ASYNC110
                await trio.sleep(0.05)
            if not cancelled:
                return await find_objects(system, Request([hammer_detector], region, priority=5))
            first.cancel_scope.cancel()
        return await find_objects(system, Request([hammer_detector], region))

    (result,) = run(simulation, behaviour)
    assert result.status == "found" and np.allclose(astuple(gimbal.reading(1e6)), home)
