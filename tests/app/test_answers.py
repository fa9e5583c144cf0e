"""The four answers, as each interface shows them."""

import json
import signal
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import activevision
from activevision.app.output.results import exit_status

FIND = ("run", "find-object", "--target", "hammer")
ROOM = """
rig = "ptz"
room = "table"
clutter = 0
region = { pan_deg = [-15, 20], tilt_deg = [-40, -20] }
zone = [{ name = "the table", tilt_deg = [-40, -20] }]
object = [{ name = "hammer", style = "claw", position_m = [2.8, 0.3], yaw_deg = 70 }]
"""


class Hesitant:
    """Sees the hammer, and is never sure of it."""

    name, cost_s = "hesitant", 0.1

    def __init__(self, target):
        self._sure = activevision.load_recogniser(target)
        self.target = self._sure.target

    def detect(self, bgr, lengths_px=None):
        best = self._sure.detect(bgr, lengths_px)[0]
        return [activevision.Detection(0.0, best.box_px, best.centre_px, best.size_px)]


@pytest.fixture
def room(tmp_path):
    (tmp_path / "s.toml").write_text(ROOM)
    return tmp_path / "s.toml"


def test_unsure_comes_with_the_pictures_to_check(command, room, tmp_path, monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.path.parent))
    hesitant = ("--scenario", room, "--detector", "test_answers:Hesitant", "--out", "o")
    done = command(*FIND, *hesitant, "--json")
    result = json.loads(done.stdout)
    (doubtful,) = result["doubtful"]
    assert (done.returncode, result["status"], result["objects"]) == (4, "unsure", [])
    assert doubtful["zone"] == "the table" and (tmp_path / doubtful["image"]).is_file()
    assert "Check this" in (tmp_path / "o" / "report.html").read_text()
    words = command(*FIND, *hesitant).stdout
    assert "Unsure about hammer" in words and "hammer-doubtful-1.jpg" in words
    (event,) = map(
        json.loads, command("run", "watch", *FIND[2:], *hesitant, "--timeout", "8").stdout.splitlines()
    )
    assert event["event"] == "unsure" and (tmp_path / event["image"]).is_file()


def test_python_gets_unsure_and_a_lower_confidence_accepts_more(room):
    unsure = activevision.find_object(Hesitant("hammer"), scenario=room)
    assert unsure.status == "unsure" and unsure.reason and unsure.unfinished is None
    assert unsure.doubtful[0].zone == "the table" and unsure.doubtful[0].box_px[2] > 320
    (found,) = activevision.find_object("hammer", scenario=room).objects
    stricter = activevision.find_object("hammer", scenario=room, confidence=1 - 1e-9)
    assert found.probability >= 0.92 and stricter.status == "unsure"


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_picture_of_nothing_is_incomplete(command, tmp_path, level):
    cv2.imwrite(tmp_path / "flat.png", np.full((480, 640, 3), level, np.uint8))
    done = command(*FIND, "--rig", "flat.png", "--json")
    assert done.returncode == 3 and "camera" in json.loads(done.stdout)["reason"]


def test_a_find_is_printed_at_once_and_survives_ctrl_c(command, room, tmp_path):
    room.write_text(ROOM.replace("[-15, 20]", "[-15, 165]"))
    slow = ("--target", "thing", "--detector", "slow:make", "--real-time", "--scenario", room)
    (tmp_path / "slow.py").write_text(
        "import activevision\n"
        "class Blind:\n"
        "    name, cost_s, target = 'blind', 0.1, activevision.Target('thing', 0.1)\n"
        "    def detect(self, bgr, lengths_px=None): return []\n"
        "def make(name): return Blind() if name == 'thing' else activevision.load_recogniser(name)\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        with command(*FIND, *slow, "--json", background=True) as running:
            assert any(line.startswith("Found hammer at") for line in running.stderr)
            running.send_signal(signal.SIGINT)
            hammer, thing = map(json.loads, running.stdout)
            assert running.wait() == 130 and (hammer["status"], thing["status"]) == ("found", "incomplete")


@pytest.mark.parametrize(
    ("statuses", "code"),
    [("found unsure incomplete", 3), ("absent unsure found", 4), ("found absent", 1), ("found", 0)],
)
def test_the_exit_status_of_several(statuses, code):
    assert exit_status([SimpleNamespace(status=status) for status in statuses.split()]) == code
