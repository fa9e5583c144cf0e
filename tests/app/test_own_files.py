"""No command destroys a file that it did not write, or another command's work."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from activevision.app.cli import app
from activevision.app.commands import teach
from activevision.app.output.own_files import Leftovers, is_own, write_own
from activevision.app.targets import stored_path
from activevision.errors import InputError
from activevision.recognition.exemplar.model import Exemplar
from activevision.sim.objects import materials


@pytest.fixture
def run(tmp_path, monkeypatch, stored):
    """In this process, in a folder with a photo, and with a target `it` both taught and trained."""
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("front.jpg", materials.printed(np.random.default_rng(0), 64).bgr)
    for kind, name in (("taught", "taught-1.npz"), ("trained", "detector-1.npz")):
        stored_path("it", kind).parent.mkdir(parents=True)
        shutil.copy(stored / name, stored_path("it", kind))
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("teach new front.jpg --out front.jpg", "another --out"),
        ("targets export it front.jpg", "--replace"),
        ("targets export it home --replace", "a file's name"),
        ("train it builtin:mug", "--replace"),
        ("train new builtin:mug --out front.jpg", "--replace"),
        ("train new builtin:mug --plot front.jpg", "another --plot"),
        ("train --marker-sheet front.jpg", "another --marker-sheet"),
        ("run find-object --target hammer --rig front.jpg --out .", "another --out"),
    ],
)
def test_a_file_in_the_way_is_refused_before_any_work(run, tmp_path, line, remedy):
    (tmp_path / "report.html").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=remedy):
        run(line)
    assert contents(tmp_path) == before


def test_commands_replace_their_own_files_or_those_they_are_told_to(run, tmp_path):
    (tmp_path / "front-detected.jpg").write_text("mine")
    for _ in range(2):
        assert run("teach new front.jpg --replace --out cut.jpg").exit_code == 0
        assert run("targets export it it.zip --replace").exit_code == 0
        run("detect --target new front.jpg --out .")
    assert (tmp_path / "front-detected.jpg").read_text() == "mine"
    pictures = {path.name for path in tmp_path.glob("*.jpg") if path.name != "front-detected.jpg"}
    assert pictures == {"front.jpg", "cut.jpg", "front-detected-2.jpg"}
    assert all(cv2.imread(name) is not None for name in pictures)
    with pytest.raises(InputError, match="one of the sources"):
        run("teach other cut.jpg --out cut.jpg")


def test_a_reused_folder_holds_the_new_report_and_the_users_files_only(run, tmp_path):
    def search(options):
        result = json.loads(run(f"run find-object --json --out out {options}").stdout)
        places = [each for side in result.values() if isinstance(side, list) for each in side]
        return {tmp_path / each["image"] for each in places if each["image"]}

    first = min(search("--target hammer --scenario one-camera"))
    kept = shutil.copy(first, first.with_name("kept.jpg"))
    second = search("--target it --rig front.jpg --max-saccades 1")
    assert set(first.parent.iterdir()) == {*second, kept, first.with_name("report.html")}


def test_a_file_that_was_edited_or_written_again_is_no_leftover(tmp_path):
    old, edited, again = (write_own(tmp_path / name, "note", b"text") for name in "abc")
    leftovers = Leftovers(tmp_path.iterdir(), "note")
    edited.write_bytes(b"my " + edited.read_bytes())
    write_own(again, "note", b"text")
    leftovers.remove()
    assert not old.exists() and edited.exists() and is_own(again, "note") and not is_own(again, "plot")
    assert write_own(edited, "note", b"new").name == "b-2"


@pytest.mark.parametrize("add", [True, False])
def test_two_teachers_at_once_lose_nothing(run, tmp_path, monkeypatch, add):
    learnt, both = teach._from_files([tmp_path / "front.jpg"], None, None), Barrier(2)
    monkeypatch.setattr(teach, "_from_files", lambda *_: (both.wait(60), learnt)[1])
    options = {"views": 1, "up": None, "length_m": None, "add": add, "replace": False, "out": None}
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(teach.run, "new", [tmp_path], None, **options) for _ in range(2)]
    succeeded = sum(not each.exception() for each in runs)
    assert succeeded == (2 if add else 1)
    assert len(Exemplar.load(stored_path("new", "taught")).views) == succeeded * len(learnt[0].views)
