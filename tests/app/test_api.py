import asyncio
import subprocess
import sys

import pytest

import activevision


def test_the_blocking_call_works_inside_asyncio():
    async def cell():
        return activevision.find_object("hammer", "ptz", scenario="moved")

    (found,) = asyncio.run(cell()).objects
    assert found.pan_deg == pytest.approx(-11, abs=1) and found.bgr.shape == (480, 640, 3)


def test_errors_come_bare():
    with pytest.raises(activevision.InputError, match="confidence"):
        activevision.find_object("hammer", scenario="moved", confidence=1)


@pytest.mark.parametrize(("name", "words"), [("find.py", "hammer at ("), ("behaviour.py", "found [Found(")])
def test_the_examples_run(examples, name, words):
    assert words in subprocess.check_output([sys.executable, examples / name], text=True, timeout=300)


def test_the_example_recogniser_plugs_in(command, examples, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(examples))
    (tmp_path / "s.toml").write_text(
        'rig = "ptz"\nroom = "table"\nclutter = 0\nobject ='
        ' [{name = "c", kind = "cone", shape = "rag", length_m = 0.15,'
        " colour = [255, 130, 0], position_m = [2.8, 0]}]\n"
        'search = [{target = "cone", detector = "recogniser:Orange", expect = {found = true}}]'
    )
    assert (done := command("scenario", "s.toml")).returncode == 0, done.stdout + done.stderr
    assert (
        "PYTHONPATH" in command("detect", "--target", "cone", "--detector", "nowhere:Orange", "s.toml").stderr
    )


async def test_open_cameras_knows_what_the_scenario_teaches(tmp_path):
    (path := tmp_path / "s.toml").write_text(
        'rig = "ptz"\nroom = "table"\nclutter = 0\nobject = [{name = "c", kind = "can", teach = true}]'
    )
    async with activevision.open_cameras(scenario=path) as cameras:
        assert (await cameras.find("can", timeout_s=0.01)).target == "can"
