from pathlib import Path

import pytest

from activevision.app.rigs.choice import find_rig
from activevision.app.rigs.rig_file import RigFile
from activevision.app.rigs.toml_files import read_toml
from activevision.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "rig.toml"
CAMERA = '[[camera]]\nurl = "vapix://root:s3cret@127.0.0.1"\n'


def test_the_example_reads_the_same_as_windows_saves_it(tmp_path, monkeypatch):
    (tmp_path / "RIG.TOML").write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_toml(tmp_path / "RIG.TOML", RigFile) == read_toml(EXAMPLE, RigFile)
    monkeypatch.setenv("CAMERA_PASSWORD", "p")
    cameras = find_rig(str(tmp_path / "RIG.TOML"), None, None).cameras
    assert [(camera.name, camera.address.password) for camera in cameras] == [("left", "p"), ("right", "p")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "camera: add this key"),
        (CAMERA + "hfov = [48, 3]", "did you mean 'hfov_deg'"),
        (CAMERA + 'password = "s3cret"', "did you mean 'password_env'"),
        (CAMERA + 'password_env = "s3cret"', "is not set"),
        (CAMERA + "position_m = [0, nan, 0]", "camera 1 position_m 2"),
        (CAMERA + "[search]\npan_deg = [50, -50]", r"\[lowest, highest\]"),
        ((CAMERA + 'name = "a"\n') * 2, "same name"),
        (CAMERA.replace("vapix", "gopher"), "vapix://"),
        (CAMERA + "name = left", "not valid TOML.*line 3"),
    ],
)
def test_mistakes_are_named_and_passwords_are_not(tmp_path, text, message):
    (tmp_path / "rig.toml").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        find_rig(str(tmp_path / "rig.toml"), None, None)
    assert "s3cret" not in str(caught.value)
