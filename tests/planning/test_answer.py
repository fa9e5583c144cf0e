from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from activevision.planning.agenda import waiting
from activevision.planning.answer import Evidence, answer, chance_absent
from activevision.planning.odds import Odds


def verdicts(made, probabilities, confidence=0.92):
    """Examined things that lie apart, with these probabilities."""
    odds, result = Odds("boosted by zoom", confidence), []
    for index, probability in enumerate(probabilities):
        verdict = made.verdict(made.candidate(0, 40 + 30 * index), 0, odds)
        hypothesis = replace(verdict.hypothesis, log_odds=float(logit(probability)))
        result.append(replace(verdict, hypothesis=hypothesis, standing=odds.standing(hypothesis)))
    return result


@pytest.mark.parametrize(
    ("probabilities", "missed", "gap", "status", "doubtful"),
    [
        ([0.95, 0.5], 0.02, None, "found", 1),
        ([0.95], 0.9, "no time", "found", 0),
        ([0.9], 0.02, None, "unsure", 1),
        ([0.44], 0.02, None, "unsure", 1),
        ([0.03] * 4, 0.02, None, "unsure", 4),
        ([0.03, 0.001], 0.02, None, "absent", 0),
        ([], 0.3, None, "unsure", 0),
        ([0.5], 0.02, "no light", "incomplete", 1),
        ([], 0.0, "no reach", "incomplete", 0),
    ],
)
def test_the_four_answers(made, probabilities, missed, gap, status, doubtful):
    given = answer(Evidence(verdicts(made, probabilities), missed, gap), False, 0.92)
    assert (given.status, len(given.doubtful)) == (status, doubtful)
    assert bool(given.reason) == (status in ("unsure", "incomplete"))


def test_a_search_for_all_that_was_cut_short_is_incomplete_and_keeps_its_finds(made):
    given = answer(Evidence(verdicts(made, [0.99]), 0.5, "no time"), True, 0.92)
    assert given.status == "incomplete" and len(given.objects) == 1


def test_a_candidate_that_was_never_examined_is_ranked_and_never_found(made):
    agenda = made.agenda()
    left = [
        waiting(made.candidate(odds, x_px), agenda.odds, agenda.target) for odds, x_px in ((-9, 99), (9, 300))
    ]
    given = answer(Evidence(left, 0.02), False, 0.92)
    assert given.status == "unsure" and given.doubtful == left[1:] and given.ranking == left[::-1]


@given(st.lists(st.floats(1e-4, 0.9999), max_size=8), st.floats(0, 1), st.floats(0.5, 0.999))
def test_found_and_absent_are_as_sure_as_was_asked(made, probabilities, missed, confidence):
    every = verdicts(made, probabilities, confidence)
    given = answer(Evidence(every, missed), True, confidence)
    assert all(each.hypothesis.probability >= confidence for each in given.objects)
    assert len(given.ranking) == len(every) and given.doubtful == [
        v for v in given.ranking if v in given.doubtful
    ]
    if given.status == "absent":
        assert 1 / (1 + missed) >= confidence and sum(probabilities) <= 1 / confidence - 1 + 1e-9


def test_the_chance_of_absence_starts_from_even_odds():
    assert chance_absent([], 1.0) == 0.5 and chance_absent([0.0], 0.0) == pytest.approx(0.5)
