import json

import pytest
from mcap.reader import make_reader

FIND = ("run", "find-object", "--target", "hammer", "--json", "--record", "run.mcap", "--scenario")


@pytest.mark.parametrize("scenario", ["hidden-from-one", "knocked-eye"])
def test_a_replay_gives_the_runs_own_findings(command, tmp_path, scenario):
    run = json.loads(command(*FIND, scenario).stdout)
    assert run["status"] == "found" and json.loads(command("replay", "run.mcap", "--json").stdout) == run
    with (tmp_path / "run.mcap").open("rb") as file:
        topics = {
            channel.topic.rpartition("/")[2] for channel in make_reader(file).get_summary().channels.values()
        }
    assert {"image", "pose", "commands", "events"} <= topics


def test_a_killed_runs_file_still_opens_and_no_recording_is_overwritten(command, tmp_path):
    command(*FIND, "restless")
    whole = (tmp_path / "run.mcap").read_bytes()
    assert "exists" in command(*FIND, "restless").stderr and (tmp_path / "run.mcap").read_bytes() == whole
    (tmp_path / "cut.mcap").write_bytes(whole[: whole.index(b"/search/verdicts") - 5000])
    done = command("replay", "cut.mcap", "--out", "out")
    assert (
        done.returncode == 3
        and "ends in mid-search" in done.stdout
        and (tmp_path / "out" / "report.html").exists()
    )


def test_a_released_recording_opens_with_another_recogniser_and_other_files_are_refused(
    command, stored, examples, monkeypatch
):
    assert json.loads(command("replay", stored / "recording-1.mcap", "--json").stdout)["status"] == "found"
    monkeypatch.setenv("PYTHONPATH", str(examples))
    assert command("replay", stored / "recording-1.mcap", "--detector", "recogniser:Orange").returncode in (
        1,
        3,
    )
    assert "not a recording" in command("replay", stored / "taught-1.npz").stderr
