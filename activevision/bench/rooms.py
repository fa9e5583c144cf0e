"""The rooms that benchmarks search."""

import gc

import numpy as np

from activevision.app.rigs.choice import VirtualRig
from activevision.sim.gimbal import Hardware
from activevision.sim.rigs import built_in_rig
from activevision.sim.scene import Thing
from activevision.sim.stock import Stock
from activevision.sim.workshop import workshop
from activevision.sim.world import World


def hammer_room(
    stock: Stock, seed: int, hammers: int, rig: str = "ptz-pair"
) -> tuple[VirtualRig, list[Thing]]:
    """A rig in a fresh workshop, and the true hammers."""
    gc.collect()  # a finished search lingers in reference cycles, with its room's textures
    rng = np.random.default_rng(seed)
    scene = workshop(rng, stock, [Thing(f"hammer {i}", "hammer", stock.hammer(rng)) for i in range(hammers)])
    return VirtualRig("", seed, built_in_rig(rig, World(scene), Hardware(), seed)), scene.of_kind("hammer")
