import math
from dataclasses import astuple, replace

import numpy as np
import pytest
import trio

from activevision.app.output.results import as_json
from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import listened_to, on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Surveyed
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import open_system
from activevision.bench.judging import lies_on
from activevision.bench.searching import search
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.memory.things import Verdict
from activevision.recognition.detection import Target
from activevision.recognition.fusion import suppress
from activevision.runtime import clock
from activevision.runtime.protocols import CameraSet
from activevision.runtime.system import YIELD_S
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
    result = run(
        table(region=WHOLE_ROOM, clutter=40), hammer_detector, find_all=True, listeners=[events.append]
    )
    examined = [event.candidate.hypothesis for event in events if isinstance(event, Verdict)]
    assert result.rejected and len(suppress(examined)) == len(examined)


class Blind:
    """Sees nothing, so the planner's own choices show."""

    name, cost_s = "blind", 0.1

    def __init__(self, name="thing", size_m=0.3):
        self.target = Target(name, size_m)

    def detect(self, bgr, lengths_px=None):
        return []


def views_of(simulation, *recognisers, **options):
    events = []

    async def behaviour(system, region):
        async with listened_to(system, [events.append]) as channel:
            results = await find_objects(system, Request(recognisers, region, **options), channel)
        return results

    results = on_rig(VirtualRig("", 0, simulation.rig, simulation), behaviour)
    return results, [
        shot.view for event in events if isinstance(event, Surveyed) for shot in event.seen.shots
    ]


def test_a_small_target_is_sought_more_closely(table):
    (_, large), ((result,), small) = (
        views_of(table(rig="ptz"), Blind(size_m=size_m)) for size_m in (0.4, 0.12)
    )
    assert len(large) == 1 < len(small) and result.status == "absent"
    assert min(view.lens.hfov_rad for view in small) < 0.6 * large[0].lens.hfov_rad


def test_several_targets_share_one_pass_and_cameras_share_a_large_region(table):
    region = {"pan_deg": [-150, 150], "tilt_deg": [-40, -20]}
    (alone,), _ = views_of(table(rig="ptz", region=region, clutter=0), Blind(size_m=0.5))
    (a, b), _ = views_of(table(region=region, clutter=0), Blind("a", 0.5), Blind("b", 0.5))
    assert a.status == b.status == "absent" and a.saccades <= 0.75 * alone.saccades


def test_a_region_out_of_reach_is_never_called_empty(table):
    (result,), _ = views_of(
        table(rig="ptz", region={"pan_deg": [0, 10], "tilt_deg": [25, 60]}, clutter=0), Blind()
    )
    assert result.status == "incomplete" and "reach" in result.reason


def test_the_place_of_the_last_find_is_looked_at_first(table, hammer_detector):
    async def behaviour(system, region):
        await trio.sleep(4)
        return [(await find_objects(system, Request([hammer_detector], region)))[0] for _ in range(2)]

    simulation = table(rig="ptz", region={"pan_deg": [-170, 20], "tilt_deg": [-40, -20]})
    simulation.rig.gimbals[0].move(0, Pose(-2.8, -0.5, 1))
    first, second = on_rig(VirtualRig("", 0, simulation.rig, simulation), behaviour)
    assert first.objects and second.objects and second.saccades <= 4 < first.saccades


def test_a_fixed_camera_proposes_and_a_steerable_one_verifies(table, hammer_detector):
    simulation = table()
    fixed = simulation.rig.gimbals[0]
    here = fixed.reading(0)
    fixed.spec = replace(fixed.spec, narrowest_rad=here.hfov_rad, reach=Region((0, 0), (here.tilt_rad,) * 2))
    (found,) = run(simulation, hammer_detector).objects
    assert found.close_up.camera == "right" and found.close_up.view.lens.hfov_rad < 0.4
    assert math.dist(found.hypothesis.position_m, (2.8, 0.3, 0.86)) < 0.15


def test_a_cameras_name_may_hold_braces(table, hammer_detector):
    simulation = table(rig="ptz")
    (gimbal,) = simulation.rig.gimbals
    gimbal.spec = replace(gimbal.spec, name="bay {north}")
    assert as_json(run(simulation, hammer_detector), {})["objects"][0]["camera"] == "bay {north}"


@pytest.mark.parametrize("declared", [True, False])
def test_a_saccade_returns_the_new_view_however_late_the_video(table, declared):
    (gimbal,) = table(rig="ptz", clutter=30, head={"video_delay_s": 1.5}).rig.gimbals
    if not declared:
        gimbal.spec = replace(gimbal.spec, video_delay_s=None)
    goal = Pose(0.2, -0.5, 0.4)

    async def main(compute):
        async with open_system(CameraSet([SimulatedCamera(gimbal)]), compute) as system:
            return (await saccade(system, {system.eyes[0]: goal}))[0]

    frame = clock.run(main, 0)
    assert np.allclose(astuple(frame.pose), astuple(goal), atol=1e-3)
    assert same_view(thumbnail(frame.bgr), thumbnail(gimbal.picture(100)()))


@pytest.mark.parametrize(
    ("rig", "camera", "seconds", "status"),
    [("ptz", None, 5, "found"), ("ptz-pair", "left", 999, "found"), ("ptz", None, 999, "incomplete")],
)
def test_a_lost_camera_is_waited_for_or_done_without(table, hammer_detector, rig, camera, seconds, status):
    result = run(
        table(rig=rig, event=[{"action": "outage", "at_s": 0.3, "camera": camera, "seconds": seconds}]),
        hammer_detector,
    )
    assert result.status == status and (result.objects or "no answer" in result.reason)


def test_a_camera_that_ignores_moves_makes_the_search_incomplete(table, hammer_detector):
    simulation = table(rig="ptz", region={"pan_deg": [120, 160]})
    simulation.rig.gimbals[0].move = lambda *_: None
    assert run(simulation, hammer_detector).status == "incomplete"


def test_an_error_stops_every_motor(table):
    rig, ended_s = table(head={"speed_deg_s": 10}).rig, []

    async def main(compute):
        async with open_system(rig.head, compute) as system:
            await system.eyes[0].camera.start_move(Pose(2.5, 0, 0.5))
            await trio.sleep(0.08)
            ended_s.append(trio.current_time())
            raise DeviceError("cable pulled")

    with pytest.raises(DeviceError, match="cable pulled"):
        clock.run(main, 0)
    assert 0 < rig.gimbals[0].reading(1e6).pan_rad < math.radians(5)


def test_we_yield_to_someone_else_before_going_on(table):
    simulation = table(rig="ptz", clutter=0)
    (gimbal,) = simulation.rig.gimbals

    async def behaviour(system, region):
        await trio.sleep(1)
        gimbal.move(trio.current_time(), Pose(1.5, -0.2, 0.3))
        await trio.sleep(1)
        commands_s = []
        system.eyes[0].commands.append(lambda _: commands_s.append(trio.current_time()))
        (result,) = await find_objects(system, Request([Blind()], region))
        return result, commands_s

    result, commands_s = on_rig(VirtualRig("", 0, simulation.rig, simulation), behaviour)
    assert result.status == "absent" and min(commands_s) > 1 + YIELD_S
