"""A command that is killed, or finds the disk full, leaves what was stored before."""

import shutil
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from activevision.app.recognisers import load_recogniser
from activevision.app.targets import known_targets, stored_path
from activevision.recognition.boosted.model import BoostedModel
from activevision.sim.objects import materials

TROUBLES = {
    "killed": "os.fsync = lambda _: os.kill(os.getpid(), 9)",  # the new file is written, and not yet in place
    "full": "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))",
}
SAVES = {
    "taught-1.npz": "sys.argv[1:] = 'teach', 'it', 'card.png', '--replace'; main()",
    "detector-1.npz": "BoostedModel.load(path).save(path)",
    "calibration-1.json": "RigCalibration.load(path).save(path)",
}
PROGRAM = """
import os, pathlib, resource, sys
from activevision.app.cli import main
from activevision.hardware.calibration.model import RigCalibration
from activevision.recognition.boosted.model import BoostedModel
path = pathlib.Path(sys.argv[1])
"""


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("name", SAVES)
def test_what_was_stored_stays_whole(stored, tmp_path, name, trouble):
    (path := stored_path("it", "taught")).parent.mkdir(parents=True)
    shutil.copy(stored / name, path)
    cv2.imwrite(tmp_path / "card.png", materials.printed(np.random.default_rng(0), 64).bgr)
    program = f"{PROGRAM}{TROUBLES[trouble]}\n{SAVES[name]}"
    done = subprocess.run([sys.executable, "-B", "-c", program, path], cwd=tmp_path, capture_output=True)
    assert done.returncode == -signal.SIGKILL if trouble == "killed" else b"too large" in done.stderr
    assert path.read_bytes() == (stored / name).read_bytes() and list(known_targets("taught")) == ["it"]


def test_a_released_detector_opens_whole(stored, table):
    (path := stored_path("mine", "trained")).parent.mkdir(parents=True)
    shutil.copy(stored / "detector-1.npz", path)
    assert BoostedModel.load(path).network
    assert load_recogniser("mine").detect(table().rig.gimbals[0].picture(0)())[0].probability > 0.5
