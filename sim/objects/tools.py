"""Hand tools and utensils that could be taken for a hammer. Each lies along x; sizes are in metres."""

import math

import numpy as np
from numpy.random import Generator

from activevision.sim.mesh import Model
from activevision.sim.objects import materials
from activevision.sim.objects.hammers import shaft
from activevision.sim.objects.shapes import SOFT, SQUARE, arc, bar, blade, box, mirrored, sweep, turned


def _grip(rng: Generator, length_m: float) -> Model:
    """Ends at x = 0."""
    half_m = rng.uniform(0.009, 0.017)
    shape = zip(
        (1, 0.95, 0.6, 0.25, 0.08, 0),
        (0.6, 1, rng.uniform(0.9, 1.15), rng.uniform(0.6, 1), 0.9, 0.6),
        strict=True,
    )
    return bar([(-length_m * x, half_m * r) for x, r in shape], materials.handle(rng), rng.uniform(0.6, 1))


def screwdriver(rng: Generator) -> Model:
    reach_m, half_m = rng.uniform(0.06, 0.2), rng.uniform(0.002, 0.0045)
    tip = [(0, half_m), (reach_m - 0.02, half_m), (reach_m - 0.012, half_m * 1.4), (reach_m, half_m * 0.6)]
    return _grip(rng, rng.uniform(0.08, 0.12)) + bar(tip, materials.steel(rng))


def chisel(rng: Generator) -> Model:
    """Also files and knives."""
    reach_m, half_m = rng.uniform(0.1, 0.22), rng.uniform(0.006, 0.02)
    edge = [(0, 0.005), (0.02, half_m), (reach_m * 0.75, half_m), (reach_m, half_m * rng.uniform(0.1, 1))]
    return _grip(rng, 0.11) + blade(edge, materials.steel(rng))


def spanner(rng: Generator) -> Model:
    steel, length_m = materials.steel(rng), rng.uniform(0.14, 0.28)
    radius_m = length_m * rng.uniform(0.05, 0.085)
    jaw = sweep(
        arc(radius_m, 0.7, math.tau - 0.7, np.array([0.2, 0.5, 0.55, 0.5, 0.2]) * radius_m, 0.004),
        steel,
        SOFT,
    )
    ring = sweep(arc(radius_m * 0.85, 0, math.tau, radius_m * 0.25, 0.005), steel, SOFT)
    stem = blade([(radius_m, radius_m * 0.6), (length_m - radius_m, radius_m * 0.7)], steel, 0.003)
    return (
        stem
        + turned(jaw, rng.normal(0, 0.3), length_m)
        + turned(ring if rng.random() < 0.6 else jaw, math.pi + 0.25)
    )


def wrench(rng: Generator) -> Model:
    """Adjustable and pipe wrenches."""
    u, steel = rng.uniform, materials.steel(rng)
    length_m, radius_m = u(0.17, 0.3), u(0.014, 0.024)
    body = steel if rng.random() < 0.5 else materials.plastic(rng)
    stem = blade(
        [(0, 0.007), (0.012, u(0.01, 0.015)), (length_m * 0.75, 0.009), (length_m - radius_m, radius_m)],
        body,
        0.006,
    )
    jaw = sweep(
        arc(radius_m, u(0.4, 0.9), math.tau - 0.6, np.array([0.15, 0.55, 0.8, 0.6, 0.15]) * radius_m, 0.007),
        steel,
        SOFT,
    )
    return stem + turned(jaw, u(0.2, 1.7), length_m, u(0, 0.008))


def ratchet(rng: Generator) -> Model:
    steel, reach_m, half_m = materials.steel(rng), rng.uniform(0.09, 0.16), rng.uniform(0.013, 0.022)
    disc = [(reach_m - half_m * math.cos(a), half_m * math.sin(a)) for a in np.linspace(0.4, 3, 7)]
    return _grip(rng, 0.1) + blade([(0, 0.006), *disc], steel, 0.007)


def pliers(rng: Generator) -> Model:
    u, steel = rng.uniform, materials.steel(rng)
    arm_m, nose_m, spread_m, half_m = u(0.1, 0.18), u(0.03, 0.08), u(0.016, 0.04), u(0.005, 0.008)
    bend = u(1.3, 2.2)
    arm = [(-arm_m * t, spread_m * math.sin(t * bend), half_m, half_m) for t in np.linspace(0.15, 1, 7)]
    jaw = [
        (-arm_m * 0.2, spread_m * 0.33, 0.005, 0.004),
        (0, 0, 0.011, 0.005),
        (nose_m * 0.4, -0.006, 0.007, 0.005),
        (nose_m, -u(0.002, 0.012), 0.002, 0.003),
    ]
    half = sweep(arm, materials.grip(rng)) + sweep(jaw, steel, SOFT)
    return half + turned(mirrored(half), rng.choice([0, u(0, 0.5), u(0, 1.8)]))


def scissors(rng: Generator) -> Model:
    loop = sweep(arc(rng.uniform(0.014, 0.022), 0, math.tau, 0.0045, 0.004), materials.plastic(rng))
    cutter = blade([(-0.045, 0.004), (0, 0.008), (rng.uniform(0.07, 0.12), 0.001)], materials.steel(rng))
    half = turned(
        cutter + loop.transformed(np.diag([1.4, 0.9, 1])).shifted([-0.068, -0.011, 0]), rng.uniform(0.04, 0.4)
    )
    return half + mirrored(half)


def paintbrush(rng: Generator) -> Model:
    half_m, end_m = rng.uniform(0.012, 0.045), rng.uniform(0.09, 0.12)
    stock = blade(
        [(-0.13, 0.005), (-0.1, 0.011), (-0.01, 0.007), (0.025, half_m)], materials.handle(rng), 0.006
    )
    ferrule = blade([(0.025, half_m), (0.055, half_m)], materials.steel(rng), 0.007)
    return stock + ferrule + blade([(0.055, half_m), (end_m, half_m * 1.08)], materials.wood(rng), 0.006)


def brush(rng: Generator) -> Model:
    """Hand and dish brushes: the bristles stand out to one side."""
    u = rng.uniform
    head_m, depth_m, body = u(0.06, 0.16), u(0.02, 0.06), materials.plastic(rng)
    bristles = materials.wood(rng) if rng.random() < 0.5 else materials.grip(rng)
    tuft = turned(
        blade([(0, head_m * 0.45), (depth_m, head_m * u(0.48, 0.62))], bristles, 0.014),
        math.pi / 2,
        head_m / 2,
    )
    back = bar([(-u(0.12, 0.22), 0.011), (-0.03, 0.008), (0.01, 0.013), (head_m, 0.011)], body, 1.2, SOFT)
    return (back + tuft).transformed(np.eye(3) if rng.random() < 0.7 else np.eye(3)[[0, 2, 1]])


def broom(rng: Generator) -> Model:
    """Whisk brooms and wide brushes: a crosspiece like a hammer's head, with bristles beyond it."""
    u, body = rng.uniform, materials.plastic(rng)
    half_m, depth_m, thick_m = u(0.035, 0.065), u(0.05, 0.12), u(0.008, 0.016)
    crosspiece = bar(
        [(-half_m, thick_m), (half_m, thick_m)],
        materials.plastic(rng) if rng.random() < 0.6 else body,
        1.3,
        SOFT,
    )
    bristles = materials.wood(rng) if rng.random() < 0.7 else materials.grip(rng)
    tuft = blade([(0, half_m * 0.9), (depth_m, half_m * u(1, 1.6))], bristles, 0.014)
    stock = bar([(-u(0.14, 0.22), 0.012), (-0.1, 0.014), (-0.035, 0.01), (0, u(0.01, 0.03))], body, 0.7, SOFT)
    return stock + turned(crosspiece, math.pi / 2) + tuft


def spatula(rng: Generator) -> Model:
    """Also scrapers and trowels."""
    u = rng.uniform
    neck_m, head_m, half_m = u(0.01, 0.15), u(0.06, 0.13), u(0.022, 0.05)
    sheet = materials.steel(rng) if rng.random() < 0.5 else materials.plastic(rng)
    shape = [
        (0, 0.005),
        (neck_m, 0.006),
        (neck_m + head_m * u(0.1, 0.5), half_m * u(0.6, 1)),
        (neck_m + head_m, half_m * rng.choice([1, 1, 0.1])),
    ]
    return _grip(rng, u(0.1, 0.15)) + blade(shape, sheet, 0.002)


def spoon(rng: Generator) -> Model:
    """Also ladles and small pans."""
    u = rng.uniform
    material = [materials.steel, materials.wood, materials.plastic][rng.integers(3)](rng)
    half_m, stretch = u(0.018, 0.055), u(1, 1.6)
    bowl = [
        (half_m * stretch * (1 - math.cos(a)), 0, half_m * math.sin(a), half_m * 0.3 * math.sin(a))
        for a in np.linspace(0.2, 3, 9)
    ]
    return blade([(-u(0.13, 0.26), u(0.006, 0.012)), (0.005, 0.005)], material, 0.004) + sweep(bowl, material)


def magnifier(rng: Generator) -> Model:
    radius_m = rng.uniform(0.025, 0.05)
    return _grip(rng, 0.11) + turned(
        sweep(arc(radius_m, 0, math.tau, 0.004, 0.006), materials.plastic(rng)), 0, radius_m
    )


def hatchet(rng: Generator) -> Model:
    u, steel = rng.uniform, materials.steel(rng)
    bit = [
        (-u(0.04, 0.08), 0, 0.06, 0.04),
        (0.05, 0, 0.065, 0.04),
        (0.18, 0.015, u(0.08, 0.11), 0.018),
        (u(0.28, 0.36), 0.03, u(0.14, 0.19), 0.003),
    ]
    model = shaft(rng, steel) + turned(sweep(bit, steel, SQUARE), math.pi / 2, -0.04)
    return model.transformed(np.eye(3) * u(0.3, 0.38))


def saw(rng: Generator) -> Model:
    length_m, half_m = rng.uniform(0.25, 0.42), rng.uniform(0.03, 0.05)
    loop = sweep(arc(0.042, 0, math.tau, 0.012, 0.01), materials.handle(rng), SOFT)
    return loop + blade([(0.035, half_m), (length_m, half_m * rng.uniform(0.35, 0.9))], materials.steel(rng))


def clamp(rng: Generator) -> Model:
    u, steel, paint = rng.uniform, materials.steel(rng), materials.plastic(rng)
    radius_m = u(0.03, 0.06)
    screw = bar([(-radius_m * 0.2, 0.005), (radius_m * 2.2, 0.005)], steel)
    tommy = turned(bar([(-0.03, 0.0025), (0.03, 0.0025)], steel), math.pi / 2, radius_m * 2.1)
    return sweep(arc(radius_m, -0.2, math.pi + 0.2, 0.009, 0.007), paint, SOFT) + screw + tommy


def roller(rng: Generator) -> Model:
    half_m = rng.uniform(0.05, 0.1)
    path = [(0, 0), (0.04, 0), (0.08, half_m + 0.012), (0.13, half_m + 0.012), (0.13, 0)]
    wire = sweep([(x, y, 0.003, 0.003) for x, y in path], materials.steel(rng))
    sleeve = bar([(-half_m, 0.02), (half_m, 0.02)], materials.plastic(rng))
    return _grip(rng, 0.12) + wire + turned(sleeve, math.pi / 2, 0.13)


def crowbar(rng: Generator) -> Model:
    """Also hex keys and bent pipe."""
    radius_m, half_m = rng.uniform(0.012, 0.04), rng.uniform(0.004, 0.01)
    hook = arc(radius_m, -math.pi / 2, rng.uniform(-0.3, 1.3), half_m, half_m)
    stem = [(-x, -radius_m, half_m, half_m) for x in (rng.uniform(0.15, 0.35), 0.02)]
    return sweep(np.vstack([stem, hook]), materials.steel(rng))


def drill(rng: Generator) -> Model:
    u, shell, black = rng.uniform, materials.plastic(rng), materials.rubber(rng)
    body = bar([(-0.07, 0.02), (-0.06, 0.03), (0.05, u(0.025, 0.032)), (0.08, 0.022)], shell)
    chuck = bar([(0.08, 0.02), (0.115, 0.019), (0.13, 0.008), (0.131, 0.003), (u(0.135, 0.19), 0.003)], black)
    drop_m = u(0.12, 0.15)
    battery = box([u(0.08, 0.11), 0.045, 0.06], black).shifted([-0.025, -drop_m - 0.015, -0.03])
    grip = turned(bar([(0, 0.024), (0.05, 0.019), (drop_m, 0.021)], materials.grip(rng), 0.85), -1.75, -0.015)
    return body + chuck + grip + battery
