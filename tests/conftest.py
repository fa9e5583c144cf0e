import os
import subprocess
import sys
from pathlib import Path

# The tests run side by side, and these libraries' idle threads spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np
import pytest
from hypothesis import settings

from activevision.app.recognisers import load_recogniser
from activevision.app.rigs.scenario_file import Scenario
from activevision.app.rigs.simulation import Simulation

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTIVEVISION_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ACTIVEVISION_NEURAL", "off")
    monkeypatch.delenv("CAMERA_PASSWORD", raising=False)
    return tmp_path / "home"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the data folder ../shared/data")
    return folder


@pytest.fixture
def stored():
    """One file of each released format. They are never rewritten."""
    return Path(__file__).parent / "stored"


@pytest.fixture
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def hammer_detector():
    return load_recogniser("hammer")


@pytest.fixture
def table():
    """Makes a small simulation: one hammer at (2.8, 0.3) on a table, in a region of one wide view."""

    def make(hardware=None, **changes):
        scenario = {
            "room": "table",
            "clutter": 6,
            "seed": 3,
            "region": {"pan_deg": [-15, 20], "tilt_deg": [-40, -20]},
            "object": [{"name": "hammer", "style": "claw", "position_m": [2.8, 0.3], "yaw_deg": 70}],
        }
        return Simulation(Scenario.model_validate(scenario | changes), hardware)

    return make


@pytest.fixture
def command(tmp_path):
    """Runs the installed command in an empty folder."""

    def run(*arguments, background=False):
        line = [Path(sys.executable).with_name("activevision"), *map(str, arguments)]
        if background:
            return subprocess.Popen(
                line, cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
        return subprocess.run(line, cwd=tmp_path, text=True, capture_output=True, timeout=600)

    return run
