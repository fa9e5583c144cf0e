import json

import numpy as np
import pytest
from scipy.special import expit

from activevision.bench.fitting.regressions import fit
from activevision.bench.fitting.traces import Row, Trace
from activevision.recognition import fitted


@pytest.fixture(autouse=True)
def shipped_numbers_afterwards():
    yield
    fitted.table.cache_clear()
    fitted.weights.cache_clear()


def test_known_weights_and_a_known_floor_come_back_and_crowding_is_allowed_for(rng):
    def trace(look_alikes):
        scores = rng.normal(0, 4, 30)
        true = rng.random(30) < expit(0.6 * scores - 1 - np.log((1 + look_alikes / 50) / 2))
        rows = [Row("x by zoom: detector", (score,), each) for score, each in zip(scores, true, strict=True)]
        targets = [(20.0, rng.random() > 0.1 * min((1 + look_alikes / 50) / 2, 2))]
        return Trace(fitted="x by zoom", candidates=rows, look_alikes=look_alikes, targets=targets)

    derived = fit([trace(count) for count in (0, 0, 0, 200) * 100])
    assert derived["x by zoom: detector"] == pytest.approx([0.6, -1], abs=0.08)
    assert derived["x by zoom: look-alikes"] == [50]
    assert derived["x by zoom: miss"][0] == pytest.approx(0.1, abs=0.04)


def test_the_command_derives_numbers_and_keeps_the_rest(command, data, tmp_path):
    done = command("fit", "--data", data, "--detector", "boosted", "--rooms", "1", "--out", "f.json")
    assert done.returncode == 0, done.stderr
    derived = json.loads((tmp_path / "f.json").read_text())["weights"]
    assert derived["word in a room"] == fitted.table()["word in a room"]
    assert derived["verified"] != fitted.table()["verified"]
