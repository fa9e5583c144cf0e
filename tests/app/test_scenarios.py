import pytest
import trimesh

from activevision.app.commands.scenario import play
from activevision.app.rigs.scenario_file import built_in_scenarios, read_scenario
from activevision.errors import InputError


@pytest.mark.parametrize("path", built_in_scenarios(), ids=lambda path: path.stem)
def test_scenario(path):
    outcomes = play(read_scenario(path))
    assert outcomes and [fault for _, faults in outcomes for fault in faults] == []


def test_the_command_fails_on_an_unmet_expectation(command, tmp_path):
    (tmp_path / "sub").mkdir()
    trimesh.creation.icosphere(radius=0.1).export(tmp_path / "sub" / "ball.ply")
    (tmp_path / "sub" / "ball.toml").write_text(
        'room = "table"\nrig = "ptz"\nclutter = 0\nobject ='
        ' [{name = "ball", mesh = "ball.ply", position_m = [3, 0]}]\n'
        'search = [{target = "Hammer", expect = {found = true}}]'
    )
    done = command("scenario", "sub/ball.toml", "out-of-time")
    assert done.returncode == 1
    assert (
        "FAIL ball: search 1: expected found, got absent" in done.stdout
        and "1 passed, 1 failed" in done.stdout
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[search]]\ntarget = "x"\nexpect = {fuond = true}', "did you mean 'found'"),
        ('event = [{action = "remove", object = "ghost"}]', "unknown object 'ghost'"),
        ('event = [{action = "dim"}]', "add level"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scenario(tmp_path / "s.toml")
