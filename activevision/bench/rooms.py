"""The rooms that benchmarks search."""

import gc

import numpy as np

from activevision.app.rigs.choice import VirtualRig
from activevision.sim.objects.catalogue import make
from activevision.sim.rigs import built_in_rig, usual_hardware
from activevision.sim.scene import Thing
from activevision.sim.stock import Stock
from activevision.sim.workshop import workshop
from activevision.sim.world import World


def hammer_room(
    stock: Stock, seed: int, hammers: int, rig: str = "ptz-pair", built_in: float = 0.0
) -> tuple[VirtualRig, list[Thing], World]:
    """A rig in a fresh workshop, and the true hammers. About the share `built_in` are not the stock's."""
    gc.collect()  # a finished search lingers in reference cycles, with its room's textures
    rng = np.random.default_rng(seed)
    models = [
        make("hammer", rng) if built_in and rng.random() < built_in else stock.hammer(rng)
        for _ in range(hammers)
    ]
    world = World(
        workshop(rng, stock, [Thing(f"hammer {i}", "hammer", each) for i, each in enumerate(models)])
    )
    return (
        VirtualRig("", seed, built_in_rig(rig, world, usual_hardware(rig), seed)),
        world.scene.of_kind("hammer"),
        world,
    )
