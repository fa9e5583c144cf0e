"""What is in the simulated room, and how it is lit."""

from dataclasses import dataclass, field

import numpy as np

from activevision.arrays import Array
from activevision.sim.mesh import Model


@dataclass(frozen=True, eq=False)
class Thing:
    name: str
    kind: str
    model: Model
    position_m: Array = field(default_factory=lambda: np.zeros(3))
    world_from_model: Array = field(default_factory=lambda: np.eye(3))
    casts_shadow: bool = True
    present: bool = True

    @property
    def centre_m(self) -> Array:
        return self.position_m + self.world_from_model @ self.model.bounds_m.mean(0)

    def vertices_m(self) -> Array:
        return self.position_m + self.model.vertices_m @ self.world_from_model.T


@dataclass(frozen=True)
class Light:
    """One distant lamp, and the light that the room scatters."""

    towards: tuple[float, float, float] = (-0.3, 0.3, 0.9)
    direct: float = 0.6
    ambient: float = 0.45
    tint_bgr: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Light":
        (x, y), warmth = rng.uniform(-0.8, 0.8, 2), rng.uniform(-0.1, 0.18)
        return cls(
            (x, y, 1.0), rng.uniform(0.35, 0.85), rng.uniform(0.28, 0.55), (1 - warmth, 1.0, 1 + warmth)
        )


@dataclass(frozen=True, eq=False)
class Scene:
    things: tuple[Thing, ...]
    light: Light = field(default_factory=Light)

    def of_kind(self, kind: str) -> list[Thing]:
        return [thing for thing in self.things if thing.kind == kind and thing.present]
