"""Every built-in kind of object, by name."""

from collections.abc import Callable

from numpy.random import Generator

from activevision.errors import InputError
from activevision.sim.mesh import Model
from activevision.sim.objects import household, tools
from activevision.sim.objects.hammers import hammer

Maker = Callable[[Generator], Model]


def _makers(module: object) -> dict[str, Maker]:
    here = getattr(module, "__name__", "")
    return {
        n: f
        for n, f in vars(module).items()
        if getattr(f, "__module__", "") == here and not n.startswith("_")
    }


TOOLS = _makers(tools)
HOUSEHOLD = _makers(household)
KINDS: dict[str, Maker] = {"hammer": hammer, **TOOLS, **HOUSEHOLD}


def make(kind: str, rng: Generator) -> Model:
    if kind not in KINDS:
        raise InputError(f"unknown kind of object {kind!r}; built-in kinds: {', '.join(sorted(KINDS))}")
    return KINDS[kind](rng).at_rest()
