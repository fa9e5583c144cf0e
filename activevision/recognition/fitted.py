"""The numbers that `activevision fit` derives from tuning searches, which ship as fitted.json."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from activevision.arrays import Array

SHIPPED = Path(__file__).with_name("fitted.json")
AS_STATED = {"as stated: examined": [1.0, 0, 0], "as stated: detector": [1.0, 0]}  # these change nothing


@cache
def table() -> dict[str, list[float]]:
    return dict(json.loads(SHIPPED.read_bytes())["weights"])


@cache
def weights(name: str) -> Array:
    return np.array((AS_STATED | table())[name])


def use(derived: dict[str, list[float]]) -> None:
    """In this process, in place of the shipped ones."""
    table().update(derived)
    weights.cache_clear()


@dataclass(frozen=True, slots=True)
class Cues:
    """The inputs of one logistic model. They travel with their result, so that `fit` can weigh them anew."""

    model: str
    values: tuple[float, ...]  # the model's last weight is a constant, and has no value here

    @property
    def log_odds(self) -> float:
        return float(weights(self.model) @ (*self.values, 1))
