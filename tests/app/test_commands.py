import json
import math
import re
import shutil

import cv2
import numpy as np
import pytest

from activevision.app.targets import SHIPPED, trained_path
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.detection import overlap
from activevision.sim.sites import EYE_M

FIND = ("run", "find-object", "--target")


@pytest.fixture
def photo(table, tmp_path):
    """Writes photo.JPG, with a hammer right of and below the centre. Returns the hammer's box."""
    world = table().world
    view = View.looking_at(Lens(1200, 900, 0.5), EYE_M, np.array([3.0, 0.6, 0.9]))
    cv2.imwrite(tmp_path / "photo.JPG", world.scenery_at(0)(view))
    pixels = view.project(world.thing("hammer").vertices_m())
    return np.r_[pixels.min(0), pixels.max(0)]


def test_the_default_search_gives_the_fixed_json_and_a_self_contained_report(command, tmp_path):
    done = command(*FIND, "hammer", "--json", "--out", "out")
    result = json.loads(done.stdout)
    assert done.returncode == 0 and "simulated" in done.stderr
    assert list(result) == [
        "status",
        "target",
        "reason",
        "saccades",
        "elapsed_s",
        "objects",
        "doubtful",
        "rejected",
    ]
    (found,) = result["objects"]
    assert list(found) == ["probability", "position_m", "camera", "pan_deg", "tilt_deg", "zone", "image"]
    assert found["image"] == "out/hammer-1.jpg" and cv2.imread(tmp_path / found["image"]).shape == (
        480,
        640,
        3,
    )
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(word in page for word in ("Scan path", "Saliency", "Close-up", "Accepted"))
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--scenario", "outside-the-region"), 1, "Absent"),
        (("--timeout", "0.5", "--out", "o"), 3, "Incomplete"),
    ],
)
def test_the_exit_status_tells_the_outcome(command, options, status, words):
    done = command(*FIND, "hammer", *options)
    assert done.returncode == status and done.stdout.startswith(words)


def test_a_targets_name_stays_text(command, tmp_path):
    name = "../<b>[/x] Ünï"
    trained_path(name).parent.mkdir(parents=True)
    shutil.copy(SHIPPED / "hammer.npz", trained_path(name))
    done = command(
        *FIND, name, "--scenario", "dim-light", "--rig", "ptz", "--real-time", "--json", "--out", "out"
    )
    (found,) = json.loads(done.stdout)["objects"]
    assert (tmp_path / found["image"]).parent == tmp_path / "out" and found["position_m"] is None
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((*FIND, "hamer"), "known targets: hammer"),
        ((*FIND, "hammer", "--rig", "nope.toml"), "ptz-pair"),
        ((*FIND, "hammer", "--scenario", "nope"), "built-in ones"),
        (("detect", "--target", "hammer", "nope.jpg"), "check the path"),
        (("train", "mug", "builtin:mugg"), "built-in kinds"),
        (("bench", "photos"), "--data"),
    ],
)
def test_bad_input_gets_one_line_with_the_remedy(command, arguments, remedy):
    done = command(*arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and remedy in line and not done.stdout


def test_a_virtual_camera_searches_a_photograph(command, photo):
    (found,) = json.loads(command(*FIND, "hammer", "--rig", "photo.JPG", "--json").stdout)["objects"]
    pan_rad, tilt_rad = math.radians(found["pan_deg"]), math.radians(found["tilt_deg"])
    pixel = np.array([600, 450]) + 600 / math.tan(math.radians(30)) * np.array(
        [math.tan(pan_rad), -math.tan(tilt_rad)]
    )
    assert (photo[:2] < pixel).all() and (pixel < photo[2:]).all()


def test_detect_does_a_folder_and_carries_on_past_a_broken_file(command, photo, tmp_path):
    (tmp_path / "broken.png").write_text("no")
    cv2.imwrite(tmp_path / "photo.png", np.zeros((50, 50), np.uint8))
    done = command("detect", "--target", "hammer", ".", "--json", "--out", "out")
    hammer, blank = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 2 and "broken.png" in done.stderr
    assert overlap(np.array(hammer["objects"][0]["box"]), photo) > 0.7 and blank == {
        "image": "photo.png",
        "objects": [],
    }
    assert len(list((tmp_path / "out").iterdir())) == 2
