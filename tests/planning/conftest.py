from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.memory.coverage import Coverage, Glimpse, Sight
from activevision.memory.grid import Grid
from activevision.memory.things import Candidate
from activevision.planning.agenda import Agenda
from activevision.planning.examination import judged
from activevision.recognition.detection import Detection, Target
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.vision.clarity import clarity

CAMERA = CameraSpec("c", 640, 480, 0.84, 0.05, Region.of_degrees((-170, 170), (-90, 30)), Mount())
BUSY = cv2.resize(
    np.random.default_rng(0).integers(60, 200, (24, 32, 3), np.uint8),
    (640, 480),
    interpolation=cv2.INTER_NEAREST,
)
PICTURES = {"busy": BUSY, "black": BUSY * 0, "blank": BUSY * 0 + 140}
CLARITIES = {name: clarity(bgr) for name, bgr in PICTURES.items()}


def agenda(pan_deg=(-15, 15), tilt_deg=(-35, -15), size_m=0.3, confidence=0.92, **more):
    grid = Grid(Region.of_degrees(pan_deg, tilt_deg), CAMERA.mount)
    return Agenda(Target("thing", size_m), "boosted by zoom", Coverage.empty(grid), confidence, **more)


def glimpse(pose, picture="busy"):
    view = CAMERA.view(pose)
    return Glimpse("c", Sight(Shot("c", view, PICTURES[picture]), CLARITIES[picture]), view)


def candidate(log_odds, x_px=320, y_px=240):
    shot = glimpse(Pose(0, -0.44, 0.84)).sight.shot
    detection = Detection.around(np.array([x_px, y_px], float), 40, log_odds)
    return Candidate(Hypothesis((Sighting(shot, detection),), log_odds))


def verdict(of, close_log_odds, odds):
    return judged(of, [of.hypothesis.sightings[0].shot], of.hypothesis, close_log_odds, odds)


@pytest.fixture(scope="session")
def made():
    """Makers of the planner's inputs, with no simulator behind them."""
    return SimpleNamespace(
        camera=CAMERA, agenda=agenda, glimpse=glimpse, candidate=candidate, verdict=verdict
    )
