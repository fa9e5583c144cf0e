"""From traces to weights, a level at a time: detections, then fusion, then whole searches."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from activevision.bench.fitting.traces import Row, Score, Trace
from activevision.memory.things import PEAK_LOG_ODDS
from activevision.planning.belief import cluttered, too_small
from activevision.planning.odds import crowding
from activevision.recognition import fitted
from activevision.recognition.training.regression import fit_logistic

# Where the data say little, a score is taken at its word: its weight is pulled towards 1, and others to 0.
SLOPE_SPREAD, CONSTANT_SPREAD = 0.3, 2.0
DOUBT = 0.25  # so many of the true labels, and of the false, are taken to be wrong: few rooms prove little
# A worse rank lowers these two. A peak has no score of its own.
USUAL: dict[str, Sequence[float]] = {"saliency": (1, -1, PEAK_LOG_ODDS), "word unverified": (1, -1)}
LEAST_ROWS = 10
FLOORS, BLINDNESSES = np.geomspace(0.002, 0.9, 200), np.geomspace(0.25, 4, 61)


def _logistic(
    values: ArrayLike, true: Sequence[bool], offsets: ArrayLike, usual: Sequence[float]
) -> list[float]:
    """`usual` are the first weights that it is pulled towards; the rest are pulled to 0.

    A score whose weight comes out negative is left out: more evidence never makes a thing less likely.
    """
    inputs = np.column_stack([np.reshape(values, (len(true), -1)), np.ones(len(true))])
    start = np.pad(np.array(usual, float), (0, inputs.shape[1] - len(usual)))
    scores = np.r_[start[:-1] >= 0, False]
    # The ridge is 1, so a column's scale is how far its weight may usually stray.
    scales = np.r_[np.full(len(start) - 1, SLOPE_SPREAD), CONSTANT_SPREAD]
    means = np.r_[inputs[:, :-1].mean(0), 0]
    while True:
        centred, given = (inputs - means) * scales, inputs @ start + offsets
        changes = scales * fit_logistic(centred, np.array(true), given, 1, DOUBT)
        weights = start + changes
        weights[-1] -= changes @ means
        if not (perverse := scores & (weights < 0)).any():
            return list(weights)
        start[perverse] = scales[perverse] = 0


def _value(score: Score | float) -> float:
    return score.log_odds if isinstance(score, Score) else score


def _by_model(rows: Iterable[tuple[Row, float]]) -> dict[str, list[float]]:
    """Each row comes with its offset."""
    grouped = defaultdict(list)
    for row, offset in rows:
        values = list(map(_value, row.values))
        grouped[row.model].append((values, row.true, offset))
    columns = {model: list(zip(*each, strict=True)) for model, each in grouped.items()}
    return {
        model: _logistic(c[0], c[1], c[2], USUAL.get(model.rpartition(": ")[2], [1]))
        for model, c in columns.items()
        if len(c[0]) >= LEAST_ROWS
    }


def _detections(rows: Sequence[Row]) -> dict[str, list[float]]:
    result = _by_model((row, 0) for row in rows)
    if places := [row.true for row in rows if row.model == "thing by contrast"]:
        # As a ratio of likelihoods, which does not depend on how many of each were sampled.
        result["thing by contrast"][-1] -= math.log(sum(places) / (len(places) - sum(places)))
    return result


def _fusion(traces: Sequence[Trace]) -> dict[str, list[float]]:
    fused = [each for trace in traces for each in trace.fused]
    pairs, singles = (
        [
            (float(np.mean(score.sightings)), score.rest, true)
            for score, true in fused
            if score.unseen == unseen
        ]
        for unseen in (False, True)
    )
    if min(len(pairs), len(singles)) < LEAST_ROWS:
        return {}
    means, rests, true = zip(*pairs, strict=True)
    second = _logistic(means, true, np.add(means, rests), [])
    means, rests, true = zip(*singles, strict=True)
    return {"second camera": second, "unseen by a camera": _logistic([], true, np.add(means, rests), [])}


def _miss(targets: Sequence[tuple[float, bool, float]]) -> list[float]:
    """The floor and the blindness, as their means given which targets were proposed."""
    legibilities, proposed, crowdings = np.transpose(targets)
    floors = cluttered(FLOORS[:, None, None], crowdings).clip(0, 0.999)
    missed = floors + (1 - floors) * too_small(legibilities / BLINDNESSES[:, None])
    # Beforehand any floor is as likely as its double, and the blindness is within a factor of 1.5 of 1.
    log_chances = np.log(np.where(proposed, 1 - missed, missed)).sum(2) - (np.log(BLINDNESSES) / 0.4) ** 2 / 2
    chances = np.exp(log_chances - log_chances.max())
    return [np.average(FLOORS, weights=chances.sum(1)), np.average(BLINDNESSES, weights=chances.sum(0))]


def _once_each(trace: Trace) -> list[Row]:
    """A target that was examined several times counts by its best verdict, as it does in the answer."""
    repeats = [row for row in trace.candidates if row.true and row.model.endswith("examined")]
    repeats.sort(key=lambda row: -_value(row.values[0]))
    dropped = set(map(id, repeats[max(len(trace.targets), 1) :]))
    return [row for row in trace.candidates if id(row) not in dropped]


def _searches(traces: Sequence[Trace]) -> dict[str, list[float]]:
    result: dict[str, list[float]] = {}
    for name in dict.fromkeys(trace.fitted for trace in traces if trace.fitted):
        own = [trace for trace in traces if trace.fitted == name]
        usual = max(float(np.mean([trace.look_alikes for trace in own])), 1)
        rows = (
            (row, -math.log(crowding(trace.look_alikes, usual))) for trace in own for row in _once_each(trace)
        )
        result |= _by_model(rows) | {f"{name}: look-alikes": [usual]}
        if targets := [(*each, crowding(t.look_alikes, usual)) for t in own for each in t.targets]:
            result[f"{name}: miss"] = _miss(targets)
    return result


def fit(traces: Sequence[Trace]) -> dict[str, list[float]]:
    """Each level is put to use at once, so that the next is fitted on the scores that it will really get."""
    derived: dict[str, list[float]] = {}
    for level in (
        lambda _: _detections([row for each in traces for row in each.detections]),
        _fusion,
        _searches,
    ):
        derived |= {name: np.round(values, 4).tolist() for name, values in level(traces).items()}
        fitted.use(derived)
    return derived
