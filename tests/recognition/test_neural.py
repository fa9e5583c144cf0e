"""With the real pretrained models."""

import itertools
import json

import numpy as np
import pytest

from activevision.app import recognisers
from activevision.app.recognisers import load_recogniser
from activevision.errors import InputError
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.exemplar.model import Exemplar, ObjectView
from activevision.sim.objects.catalogue import make
from activevision.sim.sites import EYE_M
from activevision.sim.studio import all_round, painted

pytestmark = [
    pytest.mark.filterwarnings("ignore"),
    pytest.mark.xdist_group("neural"),
]  # the libraries' own warnings


@pytest.fixture
def models(monkeypatch):
    pytest.importorskip("transformers")
    from activevision.recognition.neural import hub

    monkeypatch.delenv("ACTIVEVISION_NEURAL")
    try:
        return [hub.folder(name) for name in recognisers.model_names()]
    except hub.Unavailable as refusal:
        pytest.skip(str(refusal))


def test_a_word_is_found_a_synonym_too_and_another_word_is_not(models, table):
    mug = {"name": "mug", "kind": "mug", "colour": [200, 20, 20], "position_m": [2.8, -0.02], "yaw_deg": 90}
    hammer = {"name": "hammer", "style": "claw", "position_m": [2.8, 0.3], "yaw_deg": 70}
    world = table(clutter=0, object=[mug, hammer]).world
    bgr = world.scenery_at(0)(View.looking_at(Lens(640, 480, 0.2), EYE_M, np.array([2.8, 0.17, 0.88])))
    bgr.flags.writeable = False
    best = {
        word: load_recogniser(word, "neural").detect(bgr)[0]
        for word in ("red mug", "blue mug", "tool", "banana")
    }
    assert best["red mug"].probability > 0.7 and best["red mug"].centre_px[0] > 400
    assert best["tool"].probability > 0.7 and best["tool"].centre_px[0] < 400
    assert best["blue mug"].probability < 0.5 and best["banana"].probability < 0.2


def test_dinov2_parts_a_taught_thing_from_another_of_its_colour(models):
    rng = np.random.default_rng(0)
    mug, carton = (
        list(itertools.islice(all_round(painted(make(kind, rng), np.array([30, 30, 200]))), 2))
        for kind in ("mug", "carton")
    )
    recogniser = recognisers.taught_recogniser("mug", Exemplar([ObjectView.of(*mug[0])], 0.1), "auto")
    assert recogniser.name == "exemplar+neural"
    assert recogniser.likeness(*mug[1][:2]) > recogniser.likeness(*carton[1][:2]) + 0.2


def test_any_detector_runs_through_its_own_processor(models, table):
    from activevision.bench.peers import stock_owlvit

    world = table(clutter=0).world
    view = View.looking_at(Lens(640, 480, 0.2), EYE_M, world.thing("hammer").centre_m)
    assert np.abs(stock_owlvit("hammer")(world.scenery_at(0)(view))[0].centre_px - [320, 240]).max() < 40


def test_auto_joins_the_trained_detector_and_the_models_and_says_so(models, command, monkeypatch):
    for variable, folder in zip(recognisers.MODELS, models, strict=True):
        monkeypatch.setenv(variable, folder)
    done = command("run", "find-object", "--target", "hammer", "--scenario", "restless", "--json")
    assert "boosted+neural" in done.stderr and json.loads(done.stdout)["objects"][0]["probability"] > 0.9


def test_without_the_extra_an_unknown_word_gets_both_ways_forward(monkeypatch):
    monkeypatch.setattr(recognisers, "_neural_installed", lambda: False)
    with pytest.raises(InputError, match=r"\[neural\].*teach"):
        load_recogniser("red tape measure")
