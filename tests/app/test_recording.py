import json
from contextlib import closing

import pytest
from mcap.reader import make_reader

from activevision.app.output.recording.recorder import Recorder
from activevision.app.output.recording.replay import messages
from activevision.errors import InputError

FIND = ("run", "find-object", "--target", "hammer", "--json", "--record", "run.mcap", "--scenario")
TYPES = {str: "string", bool: "boolean", float: "number", dict: "object", list: "array", type(None): "null"}


def assert_described(value, schema, where):
    kinds = ("integer", "number") if type(value) is int else (TYPES[type(value)],)
    assert any(kind in schema["type"] for kind in kinds), where
    for item in value if isinstance(value, list) else ():
        assert_described(item, schema["items"], where)
    for key, item in value.items() if isinstance(value, dict) else ():
        field = schema.get("additionalProperties") or schema["properties"].get(key)
        assert field, f"{where}.{key} is not in recording/schemas.py"
        assert_described(item, field, f"{where}.{key}")


@pytest.mark.parametrize("scenario", ["hidden-from-one", "knocked-eye"])
def test_a_replay_gives_the_runs_own_findings(command, tmp_path, scenario):
    run = json.loads(command(*FIND, scenario).stdout)
    assert run["status"] == "found" and json.loads(command("replay", "run.mcap", "--json").stdout) == run
    with (tmp_path / "run.mcap").open("rb") as file:
        summary = (reader := make_reader(file)).get_summary()
        topics = {channel.topic.rpartition("/")[2] for channel in summary.channels.values()}
        assert {"image", "pose", "commands", "events"} <= topics
        indexed = [channel for chunk in summary.chunk_indexes for channel in chunk.message_index_offsets]
        assert len(indexed) == summary.statistics.message_count
        for schema, channel, message in reader.iter_messages():
            if not channel.topic.startswith("/looks/"):  # these add their geometry to Foxglove's fields
                assert_described(json.loads(message.data), json.loads(schema.data), channel.topic)


def test_a_replay_knows_what_the_scenario_taught(command, tmp_path):
    (tmp_path / "s.toml").write_text(
        'rig = "ptz"\nroom = "table"\nclutter = 0\nregion = {pan_deg = [-10, 15], tilt_deg = [-38, -22]}\n'
        'object = [{name = "c", kind = "can", teach = true, position_m = [2.7, 0.2]}]'
    )
    run = command("run", "find-object", "--target", "can", *FIND[4:], "s.toml")
    (tmp_path / "s.toml").unlink()
    assert json.loads(command("replay", "run.mcap", "--json").stdout) == json.loads(run.stdout)


def test_a_file_in_the_place_of_the_older_half_is_kept(tmp_path):
    (tmp_path / "run.old.mcap").write_text("mine")
    with pytest.raises(InputError, match=r"run\.old\.mcap exists"):
        Recorder(tmp_path / "run.mcap", 1e6, {})


def test_a_file_cut_anywhere_gives_the_messages_before_the_cut(tmp_path):
    with closing(recorder := Recorder(path := tmp_path / "run.mcap", 1e6, {})):
        for number in range(3):
            recorder._write("/search/views", {"done": number})
    whole, counts = path.read_bytes(), []
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        counts.append(len(list(messages(path))))
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3}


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
