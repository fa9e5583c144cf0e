"""One answer from all the evidence: it is this thing, or that one, or was never proposed, or is not here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from activevision.memory.things import Verdict
from activevision.recognition.fusion import suppress

Status = Literal["found", "absent", "unsure", "incomplete"]


@dataclass(frozen=True, eq=False)
class Evidence:
    verdicts: Sequence[Verdict]  # on the candidates that were examined, and on those that were not
    missed: float  # the chance that a target which is there was never proposed
    gap: str | None = None  # why a part of the region was not seen
    doubt: str | None = None  # why what was seen may no longer hold


@dataclass(frozen=True, eq=False)
class Answer:
    """Each list is likeliest first."""

    status: Status
    objects: list[Verdict]
    doubtful: list[Verdict]
    rejected: list[Verdict]  # after a close look
    passed_over: list[Verdict]  # too unlikely to deserve one
    reason: str | None  # why it is unsure or incomplete, and what to do about it

    @property
    def ranking(self) -> list[Verdict]:
        """Every candidate."""
        every = self.objects + self.doubtful + self.rejected + self.passed_over
        return sorted(every, key=lambda verdict: -verdict.hypothesis.log_odds)


def chance_absent(log_odds: Iterable[float], missed: float) -> float:
    """From even odds: that no candidate is the target, and that none was missed."""
    return math.exp(-np.logaddexp(0, list(log_odds)).sum()) / (1 + missed)


def answer(evidence: Evidence, find_all: bool, confidence: float) -> Answer:
    """One object is answer enough, unless all were asked for."""
    by_hypothesis = {verdict.hypothesis: verdict for verdict in evidence.verdicts}
    distinct = [by_hypothesis[hypothesis] for hypothesis in suppress(list(by_hypothesis))]
    # A find has been told already, so nothing that overlaps it may take its place.
    objects = [verdict for verdict in evidence.verdicts if verdict.accepted]
    objects.sort(key=lambda verdict: -verdict.hypothesis.log_odds)
    others = [verdict for verdict in distinct if not verdict.accepted]
    doubtful = [verdict for verdict in others if verdict.standing == "doubtful"]
    status: Status
    if objects and not (find_all and evidence.gap):
        status, reason = "found", None
    elif evidence.gap:
        status, reason = "incomplete", evidence.gap
    elif evidence.doubt:
        status, reason = "unsure", evidence.doubt
    elif chance_absent((each.hypothesis.log_odds for each in others), evidence.missed) >= confidence:
        status, reason, doubtful = "absent", None, []
    else:
        status, reason = "unsure", _why_unsure(doubtful, others, evidence.missed)
    rest = [verdict for verdict in others if verdict not in doubtful]
    return Answer(
        status,
        objects,
        doubtful,
        [verdict for verdict in rest if verdict.close_ups],
        [verdict for verdict in rest if not verdict.close_ups],
        reason,
    )


def _why_unsure(doubtful: Sequence[Verdict], others: Sequence[Verdict], missed: float) -> str:
    if missed > sum(verdict.hypothesis.probability for verdict in others):
        return (
            f"such a thing is overlooked {missed:.0%} of the time in views like these;"
            " search a smaller region, bring a camera nearer, or teach it"
        )
    if doubtful:
        return "something looks like it, but not clearly enough; check the doubtful places"
    return "many things look faintly like it; search a smaller region"
