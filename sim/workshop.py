"""A cluttered workshop from a seed, laid out round cameras that stand above the origin."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.frames import Mount, direction, rotation
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.sim.mesh import Model
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import box
from activevision.sim.render.renderer import Packed, Renderer
from activevision.sim.scene import Light, Scene, Thing
from activevision.sim.sites import EYE_M, SITES, WIDE, Layout, Site
from activevision.sim.stock import Stock

HAMMER_PX = (35, 90)  # how long a hammer looks in the wide view
LEAST_VISIBLE = 2 / 3  # of a target, from the first camera
_CELL_M = 0.01


@dataclass
class _Surface:
    """A rectangle that things rest on, with a map of the space they take."""

    centre_m: Array
    world_from_surface: Array
    size_m: tuple[float, float]
    taken: Array = field(init=False)

    def __post_init__(self) -> None:
        self.taken = np.zeros((int(self.size_m[1] / _CELL_M), int(self.size_m[0] / _CELL_M)), np.uint8)

    def hull(self, local_m: Array) -> Array:
        return cv2.convexHull(((local_m[:, :2] + np.array(self.size_m) / 2) / _CELL_M).astype(np.int32))

    def find_room(self, rng: Generator, model: Model) -> tuple[Array, Array, Array] | None:
        """Position, rotation and footprint of a random spot, unless it overhangs or is taken."""
        turn = rotation(rng.uniform(0, math.tau))
        spot_m = np.r_[rng.uniform(-0.5, 0.5, 2) * self.size_m, 0]
        hull = self.hull(model.plan_m @ turn.T + spot_m)
        footprint = cv2.fillConvexPoly(np.zeros_like(self.taken), hull, 1)
        if (
            hull.min() < 0
            or (hull.reshape(-1, 2).max(0) >= self.taken.shape[::-1]).any()
            or (footprint & self.taken).any()
        ):
            return None
        return self.centre_m + self.world_from_surface @ spot_m, self.world_from_surface @ turn, footprint


def room(rng: Generator, stock: Stock) -> list[Thing]:
    """Floor, ceiling and walls, 5.6 m ahead and 5 m to each side."""
    floor, wall = stock.surface(rng, "floor", "wood_planks", "wall_concrete"), stock.surface(rng, "wall")
    slabs = {
        "floor": (floor, (9, 10, 0.1), (1.1, 0, -0.1)),
        "ceiling": (wall, (9, 10, 0.1), (1.1, 0, 3.2)),
        "front wall": (wall, (0.1, 10, 3.2), (5.65, 0, 0)),
        "back wall": (wall, (0.1, 10, 3.2), (-3.45, 0, 0)),
        "left wall": (wall, (9, 0.1, 3.2), (1.1, 5.05, 0)),
        "right wall": (wall, (9, 0.1, 3.2), (1.1, -5.05, 0)),
    }
    return [
        Thing(name, "room", box(size_m, material, 1.6), np.array(at_m, float), casts_shadow=False)
        for name, (material, size_m, at_m) in slabs.items()
    ]


def bench(rng: Generator, stock: Stock, length_m: float, depth_m: float, height_m: float) -> Model:
    top = stock.surface(rng, "wood", "metal", "stone", "fabric")
    model = box([length_m, depth_m, 0.04], top, 1.0).shifted([0, 0, height_m - 0.04])
    leg = box(
        [0.06, 0.06, height_m - 0.04], materials.wood(rng) if rng.random() < 0.5 else materials.plastic(rng)
    )
    for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        model += leg.shifted([x * (length_m / 2 - 0.08), y * (depth_m / 2 - 0.08), 0])
    return model


def _table(rng: Generator, stock: Stock, site: Site) -> tuple[list[Thing], list[_Surface]]:
    """One table at a known place, for scenarios that give positions."""
    table = Thing(
        "table", "bench", bench(rng, stock, *site.table_size_m, site.table_m[2]), site.table_m * [1, 1, 0]
    )
    return [*room(rng, stock), table], [_Surface(site.table_m, np.eye(3), site.table_size_m)]


def _benches(rng: Generator, stock: Stock) -> tuple[list[Thing], list[_Surface]]:
    """Benches in two arcs, the far ones with a tool board behind, and furniture along the wall."""
    things, surfaces = room(rng, stock), []
    for bearing_deg, range_m in ((-35, 3.5), (2, 3.7), (39, 3.5), (-24, 2.15), (28, 2.15)):
        bearing_rad = math.radians(bearing_deg + rng.uniform(-3, 3))
        at_m = EYE_M * [1, 1, 0] + direction(bearing_rad, 0.0) * (range_m + rng.uniform(-0.1, 0.15))
        turn = rotation(math.pi / 2 - bearing_rad + rng.normal(0, 0.08))
        length_m, depth_m = (
            rng.uniform(1.5, 1.8) if range_m > 3 else rng.uniform(1.1, 1.35),
            rng.uniform(0.7, 0.85),
        )
        height_m = rng.uniform(0.75, 0.95)
        things.append(
            Thing(f"bench {len(things)}", "bench", bench(rng, stock, length_m, depth_m, height_m), at_m, turn)
        )
        surfaces.append(_Surface(at_m + np.array([0, 0, height_m]), turn, (length_m, depth_m)))
        if range_m > 3 and rng.random() < 0.5:
            board_m = at_m + turn @ [0, -depth_m / 2 - 0.02, height_m + 0.33]
            upright = turn @ rotation(roll_rad=-math.pi / 2)
            board = box([length_m, 0.66, 0.02], stock.surface(rng, "wood", "metal"), 1.0).shifted(
                [0, 0, -0.02]
            )
            things.append(Thing(f"board {len(things)}", "board", board, board_m, upright))
            surfaces.append(_Surface(board_m, upright, (length_m, 0.66)))
    for y_m in np.arange(-3.8, 4, 1.9):
        piece = stock.furniture(rng) or box(
            rng.uniform([0.4, 0.3, 0.3], [1.2, 0.6, 1.5]), materials.printed(rng, 256)
        )
        at_m = np.array([5.2, y_m + rng.uniform(-0.1, 0.1), 0])
        things.append(Thing(f"furniture {len(things)}", "furniture", piece, at_m, rotation(-math.pi / 2)))
    return things, surfaces


def length_px(thing: Thing) -> float:
    """How long a thing looks from the first camera, at the centre of a wide view."""
    pixels = View.looking_at(WIDE, EYE_M, thing.centre_m).project(thing.vertices_m())
    return float(max(cv2.minAreaRect(pixels.astype(np.float32))[1]))


def _fair(thing: Thing, site: Site) -> bool:
    in_region = site.region.contains(*Mount().aim(thing.centre_m - site.eye_m))
    return in_region and (thing.kind != "hammer" or HAMMER_PX[0] <= length_px(thing) <= HAMMER_PX[1])


def shown_in_place_of(things: Sequence[Thing], target: int, packed: Packed, eye_m: Array) -> Array:
    """The labels that a camera sees over the whole of one thing's outline."""
    size_rad = 1.3 * things[target].model.size_m.max() / np.linalg.norm(things[target].centre_m - eye_m)
    view = View.looking_at(Lens(96, 96, float(size_rad)), eye_m, things[target].centre_m)
    whole = Renderer(Scene((things[target],))).truth(view).labels == 0
    return Renderer(Scene(tuple(things)), packed).truth(view).labels[whole]


def _uncover(things: list[Thing], target: int, loose: range, packed: Packed, eye_m: Array) -> None:
    """Take away loose things until enough of a target shows."""
    while True:
        shown = shown_in_place_of(things, target, packed, eye_m)
        in_front = shown[(shown >= loose.start) & (shown < loose.stop)]
        if np.mean(shown == target) >= LEAST_VISIBLE or not len(in_front):
            return
        worst = np.bincount(in_front).argmax()
        things[worst] = replace(things[worst], present=False)


def _reserve(surface: _Surface, thing: Thing) -> None:
    local_m = (thing.vertices_m() - surface.centre_m) @ surface.world_from_surface
    if abs(local_m[:, 2].min()) < 0.05:
        cv2.fillConvexPoly(surface.taken, surface.hull(local_m), 1)


def workshop(
    rng: Generator,
    stock: Stock,
    targets: Sequence[Thing],
    clutter: int = 90,
    layout: Layout = "workshop",
    fixed: Sequence[Thing] = (),
    extras: Sequence[Thing] = (),
) -> Scene:
    """`targets` are moved to where the first camera can see most of them; `fixed` things stay put.

    `extras` are placed as clutter is: wherever there is room, if there is any.
    """
    site = SITES[layout]
    things, surfaces = _benches(rng, stock) if layout == "workshop" else _table(rng, stock, site)
    for thing, surface in itertools.product(fixed, surfaces):
        _reserve(surface, thing)

    def place(thing: Thing, is_target: bool) -> bool:
        model = thing.model
        if model.size_m[2] < 0.3 * model.size_m[0] and rng.random() < 0.5:
            model = model.transformed(rotation(roll_rad=math.pi)).at_rest()
        for _ in range(500 if is_target else 12):
            surface = surfaces[rng.integers(len(surfaces))]
            hangs = surface.world_from_surface[2, 2] < 0.5
            if (hangs and model.size_m[2] > 0.07) or not (spot := surface.find_room(rng, model)):
                continue
            placed = replace(thing, model=model, position_m=spot[0], world_from_model=spot[1])
            if not is_target or _fair(placed, site):
                surface.taken |= spot[2]
                things.append(placed)
                return True
        return False

    first_target = len(things)
    things += fixed
    for target in targets:
        if not place(target, True):
            raise InputError(
                f"{target.name!r}, {target.model.size_m.max():.2f} m long, fits nowhere in view;"
                " give it a position_m, or another length_m"
            )
    first_loose = len(things)
    for extra in extras:
        place(extra, False)
    for index in range(clutter):
        kind, model = stock.clutter(rng, look_alike=rng.random() < 0.5)
        place(Thing(f"clutter {index}", kind, model), False)
    if first_target < first_loose:
        packed = Packed([thing.model for thing in things])
        for index in range(first_target, first_loose):
            _uncover(things, index, range(first_loose, len(things)), packed, site.eye_m)
    return Scene(tuple(things), Light.random(rng))
