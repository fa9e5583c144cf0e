"""The candidates that wait for a closer look."""

import trio

from activevision.behaviours.findings import Candidate
from activevision.behaviours.inhibition import Inhibition


class Agenda:
    """While the region is being covered, only candidates above `urgent_log_odds` are handed out."""

    def __init__(self, inhibition: Inhibition, urgent_log_odds: float) -> None:
        self._inhibition, self._urgent_log_odds = inhibition, urgent_log_odds
        self._candidates: list[Candidate] = []
        self._changed = trio.Event()
        self._covered = False

    def add(self, candidate: Candidate) -> None:
        self._candidates.append(candidate)
        self._changed.set()

    def region_covered(self) -> None:
        self._covered = True
        self._changed.set()

    async def next(self) -> Candidate | None:
        """The likeliest that is not inhibited, or None once the region is covered and none is left."""
        await trio.lowlevel.checkpoint()
        while True:
            best = max(self._candidates, key=lambda candidate: candidate.hypothesis.log_odds, default=None)
            if best and (self._covered or best.hypothesis.log_odds >= self._urgent_log_odds):
                self._candidates.remove(best)
                if not self._inhibition.covers(best.hypothesis):
                    return best
            elif self._covered:
                return None
            else:
                self._changed = trio.Event()
                await self._changed.wait()
