import json

import pytest

from activevision.app.bench import photos
from activevision.app.bench.scoring import average_precision, judge
from activevision.app.bench.settings import Settings


def test_average_precision_counts_repeats_as_false_and_misses_as_lost():
    scored = judge([3, 2, 1], [[True, False, False], [True, False, False], [False, True, False]], 3)
    assert scored.true == [True, False, True]
    assert average_precision([scored]) == pytest.approx((1 + 2 / 3) / 3)


def test_seeds_and_splits_give_different_rooms():
    settings = [Settings(seed=seed, split=split) for seed in (0, 1) for split in ("test", "tuning")]
    assert len({seed for each in settings for seed in each.room_seeds(100)}) == 400


def test_coates_prints_flat_figures_and_plots(command, tmp_path):
    figures = json.loads(command("bench", "coates", "--rooms", "2", "--json", "--out", "plots").stdout)
    assert figures["hammers"] == 3 and figures["ap_foveated"] > 0.7 and figures["error_m"] < 0.1
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {
        "precision-recall.png",
        "reliability.png",
    }


def test_hammers_are_found_in_real_photographs(data):
    assert photos.run(Settings(data, rooms=60))["ap"] >= 0.6
