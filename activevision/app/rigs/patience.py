"""How long a run waits for cameras that are down when it starts."""

import math
from dataclasses import dataclass

ONE_OFF_S = 20.0


@dataclass(frozen=True)
class Patience:
    endless: bool = False
    timeout_s: float | None = None  # the run's own

    @property
    def first_s(self) -> float:
        """For the first camera, without which there is no run."""
        return min(self.timeout_s or math.inf, math.inf if self.endless else ONE_OFF_S)

    @property
    def further_s(self) -> float:
        return min(self.first_s, ONE_OFF_S)
