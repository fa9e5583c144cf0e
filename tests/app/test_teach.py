import json
import shutil

import cv2
import numpy as np
import pytest
import trimesh

from activevision.app.recognisers import load_recogniser
from activevision.app.targets import stored_path
from activevision.errors import InputError
from activevision.recognition.detection import overlap
from activevision.sim.objects import materials


def photo(label, corners_px, seed):
    """A printed card on a mottled table."""
    table = cv2.resize(np.random.default_rng(seed).integers(90, 130, (12, 16, 3), np.uint8), (800, 600))
    homography = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [256, 0], [256, 256], [0, 256]]), np.float32(corners_px)
    )
    return cv2.warpPerspective(label, homography, (800, 600), table, borderMode=cv2.BORDER_TRANSPARENT)


@pytest.fixture
def cards(tmp_path):
    ours, other = (materials.printed(np.random.default_rng(seed), 256).bgr for seed in (3, 4))
    cv2.imwrite(tmp_path / "Front.JPG", photo(ours, [[240, 130], [570, 140], [560, 470], [230, 460]], 0))
    turned = [[520, 100], [700, 200], [600, 370], [430, 280]]
    cv2.imwrite(tmp_path / "with.png", photo(ours, turned, 1))
    cv2.imwrite(tmp_path / "without.png", photo(other, turned, 1))


def test_an_object_taught_from_one_photo_is_detected_and_survives_export(command, cards, tmp_path):
    assert command("teach", "My/Card", "Front.JPG", "--out", "cut.jpg").returncode == 0
    assert "--replace" in command("teach", "my/card", "with.png").stderr
    for step in (
        ("export", "my/card", "card.zip"),
        ("remove", "MY/CARD"),
        ("import", "card.zip", "--name", "card"),
    ):
        assert command("targets", *step).returncode == 0
    assert [row["name"] for row in json.loads(command("targets", "--json").stdout)] == ["hammer", "card"]
    there, other = map(
        json.loads,
        command("detect", "--target", "card", "with.png", "without.png", "--json").stdout.splitlines(),
    )
    assert (
        overlap(np.array(there["objects"][0]["box"]), np.array([430, 100, 700, 370])) > 0.7
        and not other["objects"]
    )


def test_an_object_taught_from_a_mesh_is_found_by_a_zooming_camera(command, tmp_path):
    ball = trimesh.creation.icosphere(radius=60)  # in millimetres
    ball.visual.vertex_colors = (20, 200, 60, 255)
    ball.export(tmp_path / "ball.ply")
    (tmp_path / "s.toml").write_text(
        'rig = "ptz"\nroom = "table"\nclutter = 8\nregion = {pan_deg = [-10, 15], tilt_deg = [-38, -22]}\n'
        "object ="
        ' [{name = "b", kind = "ball", mesh = "ball.ply", length_m = 0.12, position_m = [2.7, 0.2]}]\n'
        'search = [{target = "ball", confidence = 0.6, expect = {found = true, max_error_m = 0.05}}]'
    )
    # Colour and outline alone cannot make a plain thing as sure as the usual confidence.
    assert "--length-m" in command("teach", "ball", "ball.ply").stderr
    assert command("teach", "ball", "ball.ply", "--length-m", "0.12").returncode == 0
    assert (done := command("scenario", "s.toml")).returncode == 0, done.stdout


def test_an_object_shown_to_the_stereo_head_is_found_among_others(command, tmp_path):
    can = 'object = [{{name = "c", kind = "can", colour = [220, 40, 160], position_m = {}}}]\n'
    room = 'rig = "stereo-head"\nroom = "table-top"\nclutter = {}\n' + can
    (tmp_path / "show.toml").write_text(room.format(0, [1.4, 0.0]))
    (tmp_path / "seek.toml").write_text(
        room.format(6, [1.5, 0.3]) + 'search = [{target = "can", expect = {found = true}}]'
    )
    assert command("teach", "can", "--scenario", "show.toml", "--views", "1").returncode == 0
    assert (done := command("scenario", "seek.toml")).returncode == 0, done.stdout


def test_a_released_file_opens_and_a_damaged_one_is_named(stored, cards, tmp_path):
    stored_path("card", "taught").parent.mkdir(parents=True)
    shutil.copy(stored / "taught-1.npz", stored_path("card", "taught"))
    assert load_recogniser("card").detect(cv2.imread(tmp_path / "with.png"))[0].probability > 0.9
    stored_path("card", "taught").write_bytes((stored / "taught-1.npz").read_bytes()[:-99])
    with pytest.raises(InputError, match="teach it again"):
        load_recogniser("card")
