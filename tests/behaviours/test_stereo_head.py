import json

from activevision.app.commands.scenario import play
from activevision.app.rigs.scenario_file import Scenario
from activevision.bench.fixation import trial
from activevision.bench.settings import Settings


def test_the_eyes_settle_on_any_surface_and_depth_recovers_from_a_knock():
    textured_px, plain_px, shiny_px, approaching_px, _, after_knock = trial(Settings(split="tuning"), 1)
    # A plain cylinder shows only its outline, which lies a radius, or 10 px, behind its front.
    assert textured_px < 1.5 and max(plain_px, shiny_px, approaching_px) < 12 and after_knock < 0.02


def test_the_report_shows_each_stage(command, tmp_path):
    done = command(
        "run", "find-object", "--target", "Blue Box", "--scenario", "figure-7", "--json", "--out", "o"
    )
    page = (tmp_path / "o" / "report.html").read_text()
    assert json.loads(done.stdout)["status"] == "found"
    assert all(
        word in page for word in ("Wide disparity", "Depth layers", "Hue map", "Peaks", "Vergence", "Mask")
    )


def test_a_half_hidden_drill_is_found_and_placed_by_the_whole_of_it(data):
    def taught(name, mesh, position_m):
        path = data / "objects" / f"ycb_{mesh}.glb"
        return {"name": name, "kind": name, "mesh": path, "up": "z", "teach": True, "position_m": position_m}

    things = [taught("drill", "power_drill", [1.45, 0.2]), taught("mustard", "mustard_bottle", [1.4, -0.25])]
    search = {"target": "drill", "expect": {"found": True, "max_error_m": 0.05}}
    room = {"rig": "stereo-head", "room": "table-top", "clutter": 5, "seed": 2}
    ((_, faults),) = play(Scenario.model_validate(room | {"object": things, "search": [search]}))
    assert faults == []
