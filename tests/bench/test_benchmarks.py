import json

import pytest

from activevision.bench import photos, search
from activevision.bench.scoring import average_precision, judge
from activevision.bench.settings import Settings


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


def test_the_search_benchmark_lacks_each_target_in_four_rooms_of_ten():
    job = search.Job(Settings(split="tuning").room_seeds(1)[0], "hammer", True, False)
    assert search.trial(Settings(detector="boosted"), job)["planner"].right
    compared = [job for job in search.jobs(Settings()) if job.compared]
    assert len(compared) == 100 and len({job.word for job in compared}) == 10
    assert all(sum(job.present for job in compared if job.word == word) == 6 for word in search.TARGETS)
