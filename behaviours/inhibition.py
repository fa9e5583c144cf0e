"""Inhibition of return (Eklundh and Björkman, section 4): examined places, with radii that shrink."""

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
        self._radii = self._radii | {
            Place.of(hypothesis): radius
        }  # a new one: threads may be reading the old

    def covers(self, hypothesis: Hypothesis) -> bool:
        place = Place.of(hypothesis)
        return any(place.separation(other) < radius for other, radius in self._radii.items())

    async def run(self) -> None:
        shrink = 0.5 ** (1 / RATE_HZ / HALF_LIFE_S)
        while True:
            await trio.sleep(1 / RATE_HZ)
            self._radii = {
                place: radius * shrink for place, radius in self._radii.items() if radius > LAST_RADIUS
            }
