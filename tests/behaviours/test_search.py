import math
from dataclasses import astuple, replace

import numpy as np
import pytest
import trio

from activevision.app.judging import lies_on
from activevision.app.results import as_json
from activevision.app.rigs import VirtualRig
from activevision.app.searching import search
from activevision.behaviours.find_object import Request, find_object
from activevision.behaviours.findings import Surveyed, Verdict
from activevision.behaviours.inhibition import HALF_LIFE_S, Inhibition
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import open_system
from activevision.behaviours.survey import plan
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.sim.camera import SimulatedCamera
from activevision.vision.registration import same_view, thumbnail

WHOLE_ROOM = {"pan_deg": [-55, 62], "tilt_deg": [-45, -12]}


def run(simulation, recogniser, seed=0, **options):
    return search(VirtualRig("", seed, simulation.rig, simulation), recogniser, **options)


def test_a_seed_repeats_exactly(table, hammer_detector):
    first, second = (as_json(run(table(), hammer_detector), {}) for _ in range(2))
    assert first == second and first["status"] == "found"


@pytest.mark.parametrize("seed", range(3))
def test_a_likely_candidate_interrupts_the_survey_under_any_scheduling(table, hammer_detector, seed):
    simulation, events = table(region={"pan_deg": [-10, 160], "tilt_deg": [-40, -20]}), []
    result = run(simulation, hammer_detector, seed, listeners=[events.append])
    assert lies_on(result.objects[0].hypothesis, simulation.world.thing("hammer"))
    last = [event for event in events if isinstance(event, Surveyed)][-1]
    assert last.done < last.total


@pytest.mark.parametrize("timeout_s", [None, 2.0])
def test_the_cameras_go_back_to_where_they_were(table, hammer_detector, timeout_s):
    simulation = table()
    before = [astuple(gimbal.reading(0)) for gimbal in simulation.rig.gimbals]
    run(simulation, hammer_detector, timeout_s=timeout_s)
    assert np.allclose([astuple(gimbal.reading(1e6)) for gimbal in simulation.rig.gimbals], before)


def test_the_close_up_is_framed_despite_degrees_of_pointing_error(table, hammer_detector):
    result = run(table(rig="ptz", clutter=25, head={"backlash_deg": 3.0}), hammer_detector)
    (sighting,) = result.objects[0].hypothesis.sightings
    assert sighting.detection.size_px > 180
    assert (sighting.detection.box_px[:2] > 0).all() and (sighting.detection.box_px[2:] < [640, 480]).all()


def test_a_rejected_place_is_not_examined_twice(table, hammer_detector):
    events = []
    simulation = table(region=WHOLE_ROOM, event=[{"action": "remove", "object": "hammer", "at_s": 3.4}])
    result = run(simulation, hammer_detector, find_all=True, listeners=[events.append])
    hammer = simulation.world.thing("hammer")
    visits = [e for e in events if isinstance(e, Verdict) and lies_on(e.candidate.hypothesis, hammer)]
    assert result.status == "absent" and len(visits) == 1


def test_a_small_target_is_surveyed_in_narrower_views(table):
    rig = table().rig
    cameras = [gimbal.spec for gimbal in rig.gimbals]
    large, small = (plan(cameras, rig.region, Pose(0, 0, 1), size_m) for size_m in (0.3, 0.1))
    assert len(large) == 1 < len(small)
    assert cameras[0].lens(small[0][0].hfov_rad).focal_px * 0.1 / 4 > 45


def test_a_cameras_name_may_hold_braces(table, hammer_detector):
    simulation = table(rig="ptz")
    (gimbal,) = simulation.rig.gimbals
    gimbal.spec = replace(gimbal.spec, name="bay {north}")
    assert as_json(run(simulation, hammer_detector), {})["objects"][0]["camera"] == "bay {north}"


def test_inhibition_wears_off(table, hammer_detector):
    hypothesis = run(table(), hammer_detector).objects[0].hypothesis

    async def main(_):
        inhibition = Inhibition()
        inhibition.add(hypothesis)
        covered = []
        for wait_s in (1, 4 * HALF_LIFE_S):
            with trio.move_on_after(wait_s):
                await inhibition.run()
            covered.append(inhibition.covers(hypothesis))
        return covered

    assert clock.run(main, 0) == [True, False]


@pytest.mark.parametrize("declared", [True, False])
def test_a_saccade_returns_the_new_view_however_late_the_video(table, declared):
    (gimbal,) = table(rig="ptz", clutter=30, head={"video_delay_s": 1.5}).rig.gimbals
    if not declared:
        gimbal.spec = replace(gimbal.spec, video_delay_s=None)
    goal = Pose(0.2, -0.5, 0.4)

    async def main(compute):
        async with open_system(CameraSet([SimulatedCamera(gimbal)]), compute) as system:
            return (await saccade(system, [goal]))[0]

    frame = clock.run(main, 0)
    assert np.allclose(astuple(frame.pose), astuple(goal), atol=1e-3)
    assert same_view(thumbnail(frame.bgr), thumbnail(gimbal.picture(100)()))


class Faulty(SimulatedCamera):
    def __init__(self, gimbal, fault):
        super().__init__(gimbal)
        self.fault = fault

    async def next_picture(self):
        if trio.current_time() > 0.5 and self.fault == "error":
            raise DeviceError("cable pulled")
        if trio.current_time() > 0.5 and self.fault == "silence":
            await trio.sleep_forever()
        return await super().next_picture()

    async def start_move(self, goal):
        if self.fault != "ignores moves":
            await super().start_move(goal)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("error", "cable pulled"), ("silence", "no video"), ("ignores moves", "did not settle")],
)
def test_a_failing_camera_ends_the_run_with_one_error_and_every_motor_stopped(
    table, hammer_detector, fault, message
):
    rig = table(region={"pan_deg": [120, 160]}, head={"speed_deg_s": 10}).rig
    head, ended_s = CameraSet([SimulatedCamera(rig.gimbals[0]), Faulty(rig.gimbals[1], fault)]), []

    async def main(compute):
        try:
            async with open_system(head, compute) as system:
                if fault == "silence":
                    await trio.sleep(1)
                    await system.eyes[0].camera.start_move(Pose(2.5, 0, 0.5))
                    await system.eyes[1].frames.next()
                await find_object(system, Request(hammer_detector, rig.region))
        finally:
            ended_s.append(trio.current_time())

    with pytest.raises(DeviceError, match=message):
        clock.run(main, 0)
    rested = rig.gimbals[0].reading(ended_s[0] + 0.3)
    assert rested == rig.gimbals[0].reading(1e6) and 0 < rested.pan_rad < math.radians(100)
