import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from activevision.app.commands.train import gather_sources
from activevision.app.training.marker_sheet import write_marker_sheet
from activevision.errors import InputError
from activevision.recognition.training.green_screen import cut_out
from activevision.sim.green_screen import captures
from activevision.sim.objects.catalogue import make

TINY = ("train", "Mug", "builtin:mug", "--examples", "2000")


@pytest.mark.parametrize(("kind", "upright"), [("spanner", False), ("mug", True)])
def test_green_screen_captures_give_pose_size_and_stance(rng, kind, upright):
    model = make(kind, rng)
    shots = list(captures(model, upright, 12, rng))
    cut = cut_out([bgr for bgr, _ in shots] + [np.zeros((90, 90, 3), np.uint8)])
    assert (cut.upright, cut.skipped) == (upright, 1)
    assert cut.size_m == pytest.approx(model.size_m.max(), rel=0.2)
    for cutout, (_, axis_rad) in zip(cut.cutouts, shots, strict=True):
        assert np.cos(cutout.axis_rad - axis_rad) > 0.99
        blue, green, red, alpha = cutout.bgra.reshape(-1, 4).T.astype(int)
        assert upright or (green - np.maximum(blue, red))[(alpha > 0) & (alpha < 255)].max() <= 1


def test_the_example_writes_captures_that_train_accepts(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "green_screen.py"
    subprocess.run([sys.executable, example, "mug", tmp_path, "1"], check=True)
    supply = gather_sources("mug", [str(tmp_path)], [], None, "z", None)
    assert supply.upright and len(supply.captures.cutouts) >= 14


def test_a_video_is_as_good_as_photos(rng, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "take.AVI"), cv2.VideoWriter_fourcc(*"MJPG"), 5, (960, 720))
    for bgr, _ in captures(make("spanner", rng), False, 6, rng):
        video.write(bgr)
    video.release()
    assert len(gather_sources("spanner", [str(tmp_path)], [], None, "z", None).captures.cutouts) == 6


def test_photos_without_a_screen_are_refused_with_the_remedy():
    with pytest.raises(InputError, match="--marker-sheet"):
        cut_out([np.zeros((90, 90, 3), np.uint8)] * 5)


def test_the_printed_marker_has_the_stated_size(tmp_path):
    write_marker_sheet(tmp_path / "sheet.png")
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    (corners,), _, _ = detector.detectMarkers(cv2.imread(tmp_path / "sheet.png"))
    assert np.ptp(corners.reshape(4, 2), axis=0) / 300 * 25.4 == pytest.approx([80, 80], abs=0.5)


def test_a_killed_run_resumes_to_the_model_that_a_cluster_of_two_makes(command, home, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")
    with command(*TINY, background=True) as first:
        while not list(home.glob("training/*/model-2.npz")):
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.1)
        first.send_signal(signal.SIGKILL)
    assert not (home / "targets").exists()
    resumed = command(*TINY, "--plot", "curve.png")
    assert resumed.returncode == 0 and "random negatives" not in resumed.stderr, resumed.stderr
    assert (tmp_path / "curve.png").exists() and not list(home.glob("training/*"))

    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=0,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **loopback,
    ) as cluster:
        done = command(*TINY, "--cluster", cluster.scheduler_address, "--out", "cluster.npz")
    assert done.returncode == 0, done.stderr
    with np.load(home / "targets" / "mug.npz") as here, np.load(tmp_path / "cluster.npz") as there:
        assert [name for name in here if not np.array_equal(here[name], there[name])] == []

    (tmp_path / "s.toml").write_text(
        'room = "table"\nclutter = 0\nobject = [{name = "m", kind = "mug", position_m = [2.5, 0.2]}]\n'
        "region = {pan_deg = [-10, 20], tilt_deg = [-45, -25]}"
    )
    (found,) = json.loads(
        command("run", "find-object", "--target", "mug", "--scenario", "s.toml", "--json").stdout
    )["objects"]
    assert found["position_m"] == pytest.approx([2.5, 0.2, 0.9], abs=0.15)
