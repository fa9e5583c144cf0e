"""Inhibition of return (Eklundh and Björkman, section 4): examined places, with radii that shrink."""

from collections.abc import Collection

import trio

from activevision.recognition.fusion import SAME_OBJECT
from activevision.recognition.sighting import Hypothesis, Place

RATE_HZ = 2
HALF_LIFE_S = 120.0
FIRST_RADIUS, LAST_RADIUS = SAME_OBJECT, 0.05  # in lengths of the object


class Inhibition:
    def __init__(self) -> None:
        self._radii: dict[Place, float] = {}

    def add(self, hypothesis: Hypothesis, radius: float = FIRST_RADIUS) -> None:
        self._radii = self._radii | {hypothesis.place: radius}  # threads may be reading the old one

    @property
    def places(self) -> Collection[Place]:
        return self._radii.keys()

    def covers(self, hypothesis: Hypothesis, but_for: Collection[Place] = ()) -> bool:
        return any(
            other not in but_for and hypothesis.place.separation(other) < radius
            for other, radius in self._radii.items()
        )

    async def run(self) -> None:
        shrink = 0.5 ** (1 / RATE_HZ / HALF_LIFE_S)
        while True:
            await trio.sleep(1 / RATE_HZ)
            self._radii = {
                place: radius * shrink for place, radius in self._radii.items() if radius > LAST_RADIUS
            }
