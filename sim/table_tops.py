"""The objects and cluttered table-tops of Eklundh and Björkman's experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from activevision.errors import InputError
from activevision.sim.mesh import Model
from activevision.sim.objects.catalogue import make
from activevision.sim.render.renderer import Packed
from activevision.sim.scene import Scene, Thing
from activevision.sim.sites import SITES
from activevision.sim.stock import Stock
from activevision.sim.workshop import LEAST_VISIBLE, shown_in_place_of, workshop

OBJECTS, UNKNOWN_THINGS = 24, 4
# Several are yellow and several red, many are of a size, and half are plain.
TEST_MESHES = (
    *("master_chef_can", "tomato_soup_can", "tuna_fish_can", "potted_meat_can", "mustard_bottle"),
    *("cracker_box", "sugar_box", "pudding_box", "gelatin_box", "bleach_cleanser", "pitcher_base"),
    *("bowl", "mug", "power_drill", "wood_block", "scissors", "large_marker", "large_clamp", "foam_brick"),
    *("banana", "apple", "orange", "lemon", "tennis_ball"),
)
TUNING_MESHES = (
    *("a_colored_wood_blocks", "a_cups", "f_cups", "j_cups", "b_toy_airplane", "baseball", "softball"),
    *("mini_soccer_ball", "nine_hole_peg_test", "padlock", "peach", "pear", "plum", "strawberry"),
    *("rubiks_cube", "sponge", "phillips_screwdriver", "medium_clamp"),
)
BUILT_IN_KINDS = ("carton", "can", "bottle", "mug")


def objects(stock: Stock) -> dict[str, Model]:
    """YCB scans where the stock has a folder, made up to the number with built-in things."""
    names = (TEST_MESHES if stock.split == "test" else TUNING_MESHES) if stock.folder else ()
    models = {name: stock.mesh(f"ycb_{name}") for name in names}
    rng = np.random.default_rng(list(stock.split.encode()))
    for index in range(OBJECTS - len(models)):
        kind = BUILT_IN_KINDS[index % len(BUILT_IN_KINDS)]
        models[f"{kind} {index}"] = make(kind, rng)
    return models


def table_top(
    rng: Generator, stock: Stock, models: Mapping[str, Model], sought: Sequence[str], others: Sequence[str]
) -> Scene:
    """Two thirds of each sought object show. The others, and some untaught things, are clutter."""
    targets, extras = ([Thing(name, name, models[name]) for name in names] for names in (sought, others))
    targets.sort(key=lambda thing: -thing.model.size_m[:2].prod())
    kinds = rng.choice([*BUILT_IN_KINDS, "tape", "rag", "offcut"], UNKNOWN_THINGS)
    extras += [Thing(f"unknown {index}", kind, make(kind, rng)) for index, kind in enumerate(kinds)]
    for _ in range(50):
        scene = workshop(rng, stock, targets, 0, "table-top", extras=extras)
        packed = Packed([thing.model for thing in scene.things])
        indices = [index for index, thing in enumerate(scene.things) if thing.name in sought]
        eye_m = SITES["table-top"].eye_m
        if all(
            np.mean(shown_in_place_of(scene.things, i, packed, eye_m) == i) >= LEAST_VISIBLE for i in indices
        ):
            return scene
    raise InputError("the objects hide each other on the table; use another --seed")
