import json
import math

import numpy as np
import pytest
import trio

from activevision.app.commands.keep_watching import seconds_in
from activevision.app.output.announcer import Pictures
from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.gaze_goals import Angles, Pixel, Point, look_at
from activevision.behaviours.patrol import patrol
from activevision.behaviours.track import track
from activevision.behaviours.watch import watch
from activevision.errors import InputError
from activevision.geometry.frames import pan_tilt
from activevision.runtime.channels import Events
from activevision.runtime.system import alongside

ROOM = """
rig = "ptz"
room = "table"
clutter = 4
seed = 6
head = { frame_hz = 5 }
region = { pan_deg = [-20, 25], tilt_deg = [-40, -20] }
zone = [{ name = "left end", pan_deg = [-20, -5] }]
object = [{ name = "hammer", style = "claw", position_m = [2.6, 1.0], yaw_deg = 70 }]
"""
SHUTTLE = {"action": "shuttle", "object": "hammer", "position_m": [2.8, 0.1], "seconds": 0.7}


def events(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def run(simulation, behaviour):
    notices = []

    async def notify(notice):
        notices.append(notice)

    return on_rig(
        VirtualRig("", 0, simulation.rig, simulation),
        lambda system, region: behaviour(system, region, notify),
    ), notices


def test_track_follows_a_moving_hammer(command):
    told = events(command("run", "track", "--target", "hammer", "--timeout", "11.5"))
    assert told[0]["event"] == "found" and {event["event"] for event in told[1:]} == {"position"}
    assert told[1]["pan_deg"] == pytest.approx(-12, abs=2) and told[-1]["pan_deg"] == pytest.approx(21, abs=3)


def test_a_still_target_causes_no_moves_and_a_lost_one_a_new_search(table, hammer_detector):
    simulation = table(
        rig="ptz",
        head={"frame_hz": 5},
        event=[{"action": "move", "at_s": 9, "object": "hammer", "position_m": [2.6, 1.0]}],
    )
    (gimbal,) = simulation.rig.gimbals

    async def behaviour(system, region, notify):
        with trio.move_on_after(17):
            await track(system, Request([hammer_detector], region), Events(), notify)

    _, notices = run(simulation, behaviour)
    assert gimbal.reading(5) == gimbal.reading(8.9)
    assert notices[-1].hypothesis and math.degrees(
        pan_tilt(notices[-1].hypothesis.sightings[0].ray)[0]
    ) == pytest.approx(-12, abs=2)


def test_repeating_motion_is_reported_once_and_our_own_never(table):
    async def behaviour(system, region, notify):
        async with alongside(lambda: watch(system, region, notify)):
            await look_at(system, Angles(8, -28))
            await trio.sleep(9)

    _, notices = run(table(rig="ptz", head={"frame_hz": 5}, event=[SHUTTLE | {"at_s": 3}]), behaviour)
    (notice,) = notices
    assert notice.hypothesis.sightings[0].shot.view.lens.hfov_rad < 0.6  # it was looked at


def test_a_search_resumes_after_an_interruption(table, hammer_detector):
    async def behaviour(system, region, _):
        async def interrupt():
            await trio.sleep(1)
            await look_at(system, Angles(90, 0), priority=9)

        async with alongside(interrupt):
            return await find_objects(system, Request([hammer_detector], region))

    (result,), _ = run(table(rig="ptz"), behaviour)
    assert result.status == "found"


def test_patrol_reports_each_change_once_and_nothing_during_an_outage(command, tmp_path):
    script = (
        'event = [{at_s = 90, action = "move", object = "hammer", position_m = [2.6, -0.3]},'
        ' {at_s = 170, action = "outage", seconds = 60}, {at_s = 280, action = "remove", object = "hammer"}]'
    )
    (tmp_path / "s.toml").write_text(ROOM + script)
    told = events(
        command(
            "run",
            "patrol",
            "--target",
            "hammer",
            "--scenario",
            "s.toml",
            "--every",
            "1m",
            "--timeout",
            "380",
            "--out",
            "o",
        )
    )
    assert [event["event"] for event in told] == ["appeared", "moved", "incomplete", "gone"]
    assert (told[1]["from"]["zone"], told[1]["zone"]) == ("left end", None) and (
        tmp_path / told[1]["image"]
    ).is_file()


@pytest.mark.parametrize("rig", ["ptz", "stereo-head"])
@pytest.mark.parametrize("dark_at_s", [10, 20.4])
def test_nothing_is_gone_in_the_dark(table, hammer_detector, rig, dark_at_s):
    async def behaviour(system, region, notify):
        with trio.move_on_after(46):
            await patrol(system, Request([hammer_detector], region), 20, Events(), notify)

    lights = [{"at_s": dark_at_s, "action": "dim", "level": 0}, {"at_s": 32, "action": "dim", "level": 1}]
    _, notices = run(table(rig=rig, clutter=2, head={"frame_hz": 3}, event=lights), behaviour)
    assert [notice.kind for notice in notices] == ["appeared", "incomplete"]


def test_track_outlasts_an_outage(table, hammer_detector):
    async def behaviour(system, region, notify):
        with trio.move_on_after(18):
            await track(system, Request([hammer_detector], region), Events(), notify)

    script = [
        SHUTTLE | {"at_s": 4, "position_m": [2.8, -0.5], "seconds": 5},
        {"at_s": 7, "action": "outage", "seconds": 2},
    ]
    _, notices = run(table(rig="ptz", head={"frame_hz": 5}, event=script), behaviour)
    kinds = [notice.kind for notice in notices if notice.kind != "position"]
    assert kinds[:3] == ["found", "lost", "found"] and notices[-1].kind == "position"


@pytest.mark.parametrize("rig", ["ptz-pair", "stereo-head"])
def test_no_pixel_of_a_no_look_zone_reaches_anything(table, hammer_detector, rig):
    simulation = table(rig=rig, no_look=[{"pan_deg": [-3, 9], "tilt_deg": [-36, -25]}])
    hammer_m = simulation.world.thing("hammer").vertices_m()[::50]

    async def behaviour(system, region, _):
        async def inspect():
            while True:
                frame = await system.eyes[-1].frames.next()
                view = simulation.rig.gimbals[-1].true_view(frame.exposed_at_s)
                x, y = view.project(hammer_m[view.sees(hammer_m)]).clip(0).astype(int).T
                assert not frame.bgr[y, x].any()
                await trio.sleep(0.2)

        async with alongside(inspect):
            return await find_objects(system, Request([hammer_detector], region))

    (result,), _ = run(simulation, behaviour)
    assert result.status == "absent"


def test_gaze_goals_agree(table):
    async def behaviour(system, *_):
        first, second = await look_at(system, Point(3, 0.45, 2.5))
        (again, _) = await look_at(system, Pixel(first, 319.5, 100), hfov_deg=20)
        return first, second, again

    (first, second, again), _ = run(table(clutter=0), behaviour)
    assert np.allclose(second.view.project([3, 0.45, 2.5]), (319.5, 239.5), atol=1)
    assert np.allclose(again.view.world_from_camera[:, 2], first.view.rays([319.5, 100]), atol=1e-3)


def test_pictures_stay_within_their_budget_and_other_files_are_left_alone(tmp_path, rng):
    (tmp_path / "event-mine.jpg").write_text("x")
    for _ in range(2):
        pictures = Pictures(tmp_path, 30_000)
        last = [pictures.save(rng.integers(256, size=(100, 100, 3), dtype=np.uint8)) for _ in range(5)][-1]
    assert last.exists() and (tmp_path / "event-mine.jpg").exists()
    assert sum(path.stat().st_size for path in tmp_path.glob("*.jpg")) <= 30_001


def test_lengths_of_time():
    assert [seconds_in(text) for text in ("10m", "1.5H", " 90 ")] == [600, 5400, 90]
    with pytest.raises(InputError, match="like 90s"):
        seconds_in("0s")


def test_an_endless_run_ends_when_its_reader_does(command):
    with command("run", "track", "--target", "hammer", "--timeout", "3600", background=True) as running:
        running.stdout.readline()
        running.stdout.close()
        assert running.wait(120) == 130 and "Traceback" not in running.stderr.read()
