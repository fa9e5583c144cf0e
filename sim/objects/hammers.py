"""Hammers. Each lies along x with its head towards +x."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from activevision.sim.mesh import Material, Model
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import ROUND, SOFT, SQUARE, bar, sweep, turned

# Heads are built along x round the eye, striking face towards -x, for a hammer one unit long.


def _face(rng: Generator, steel: Material, eye: float) -> Model:
    """The eye, the neck and the bell."""
    u = rng.uniform
    reach, bell = u(0.13, 0.2), eye * u(0.85, 1.25)
    neck, rim = bell * u(0.55, 0.9), reach * u(0.6, 0.8)
    poll = [
        (-reach, bell * 0.88),
        (-reach + 0.008, bell),
        (-rim, bell),
        (-rim + 0.015, neck),
        (-0.055, neck),
        (-0.03, eye),
    ]
    flat = u(0.7, 0.95)
    collar = turned(
        bar([(-eye * u(1.0, 2.3), 0.04), (-eye * 0.7, 0.048), (eye, 0.048)], steel, flat, SOFT), math.pi / 2
    )
    return bar(poll, steel, squareness=rng.choice([ROUND, ROUND, SOFT])) + collar


def _claw(rng: Generator, steel: Material) -> Model:
    u = rng.uniform
    eye, reach, curl = u(0.036, 0.05), u(0.17, 0.27), u(0.25, 1.45)
    along = np.linspace(0, 1, 9)
    heading = -curl * along**1.2
    x, y = 0.01 + np.cumsum(np.cos(heading)) * reach / 9, np.cumsum(np.sin(heading)) * reach / 9
    width, height, gap = (
        eye * (1 - along) ** u(0.7, 1.3) + 0.003,
        eye * (0.5 - 0.2 * along),
        eye * (0.4 + 0.25 * along),
    )
    lift = (eye - width) * u(0.2, 0.7)
    left, right = (
        sweep(np.column_stack([x, y + lift, width, height, side * gap]), steel, SOFT) for side in (-1, 1)
    )
    return _face(rng, steel, eye) + left + right


def _ball_pein(rng: Generator, steel: Material) -> Model:
    eye = rng.uniform(0.038, 0.055)
    radius, centre = eye * rng.uniform(0.8, 1.05), rng.uniform(0.095, 0.125)
    ball = [(centre - radius * math.cos(a), radius * math.sin(a)) for a in np.linspace(0.8, 3.05, 7)]
    return _face(rng, steel, eye) + bar([(0.03, eye * 0.9), (0.05, radius * 0.6), *ball], steel)


def _cross_pein(rng: Generator, steel: Material) -> Model:
    u = rng.uniform
    half, back, reach, droop = u(0.032, 0.06), u(0.12, 0.19), u(0.14, 0.24), rng.choice([0, 0, u(0, 0.05)])
    wedge = [
        (0.04, 0, half, half),
        (u(0.05, 0.08), 0, half, half),
        (reach, -droop, half * u(0.08, 0.3), half * 0.95),
    ]
    if rng.random() < 0.3:
        return _face(rng, steel, min(half, 0.048)) + sweep(wedge, steel, SQUARE)
    block = [(-back, 0, half * 0.85, half * 0.85), (-back + 0.01, 0, half, half), (-0.05, 0, half, half)]
    return sweep([*block, (0, 0, half, half * 1.1), *wedge], steel, SQUARE)


def _pick(rng: Generator, steel: Material) -> Model:
    """Bricklayers', tack and geologists' hammers."""
    u = rng.uniform
    half, reach, droop = u(0.022, 0.04), u(0.2, 0.33), u(0, 0.07)
    tail = [
        (reach * t, -droop * t * t, half * (1.05 - 0.95 * t), half * (1 - 0.3 * t))
        for t in (0.2, 0.5, 0.75, 1)
    ]
    return sweep(
        [
            (-u(0.13, 0.22), 0, half, half),
            (-0.05, 0, half * u(0.7, 1), half),
            (0, 0, half * 1.2, half * 1.3),
            *tail,
        ],
        steel,
        SOFT,
    )


def _block(rng: Generator, material: Material, half: float, reach: float, squareness: float) -> Model:
    bevel, taper = rng.uniform(0.006, 0.03), rng.uniform(0.85, 1.03)
    side = [(-reach, half * taper - bevel * 0.6), (-reach + bevel, half * taper), (-reach * 0.45, half)]
    return bar([*side, *[(-x, r) for x, r in reversed(side)]], material, rng.uniform(0.85, 1), squareness)


def _club(rng: Generator, steel: Material) -> Model:
    half = rng.uniform(0.055, 0.095)
    return _block(rng, steel, half, half * rng.uniform(1.9, 2.8), rng.choice([SOFT, SQUARE]))


def _sledge(rng: Generator, steel: Material) -> Model:
    half = rng.uniform(0.035, 0.055)
    return _block(rng, steel, half, half * rng.uniform(2.3, 3), rng.choice([ROUND, SOFT, SQUARE]))


def _mallet(rng: Generator, steel: Material) -> Model:
    half, reach, style = rng.uniform(0.06, 0.11), rng.uniform(0.14, 0.22), rng.random()
    if style < 0.2:
        return _block(rng, materials.wood(rng), half, reach, rng.choice([ROUND, SQUARE]))
    if style < 0.4:  # replaceable soft faces
        ends = [
            bar([(s * reach * 0.5, half * 0.7), (s * reach, half * 0.7)], materials.plastic(rng))
            for s in (-1, 1)
        ]
        return _block(rng, steel, half * 0.68, reach * 0.55, ROUND) + ends[0] + ends[1]
    return _block(rng, materials.rubber(rng) if style < 0.8 else materials.plastic(rng), half, reach, ROUND)


def _dead_blow(rng: Generator, coat: Material) -> Model:
    half = rng.uniform(0.06, 0.095)
    throat = bar([(-half - 0.07, 0.036), (-half - 0.02, 0.045), (-half * 0.6, 0.085)], coat, 0.65)
    return _block(rng, coat, half, rng.uniform(0.14, 0.2), ROUND) + turned(throat, math.pi / 2)


HEADS: dict[str, tuple[Callable[[Generator, Material], Model], float]] = {
    "claw": (_claw, 0.4),
    "ball-pein": (_ball_pein, 0.08),
    "cross-pein": (_cross_pein, 0.17),
    "pick": (_pick, 0.04),
    "club": (_club, 0.09),
    "sledge": (_sledge, 0.04),
    "mallet": (_mallet, 0.12),
    "dead-blow": (_dead_blow, 0.06),
}


def shaft(rng: Generator, steel: Material, coat: Material | None = None) -> Model:
    """A handle from x = -1 to 0: of one piece, or a thin shaft in a grip."""
    u = rng.uniform
    half, flatness, bow = u(0.034, 0.058), u(0.65, 0.9), rng.choice([0, 0, u(-0.025, 0.025)])

    def piece(knots: list[tuple[float, float]], material: Material) -> Model:
        x = np.r_[knots[0][0], np.linspace(knots[0][0] + 0.01, knots[-1][0], 12)]
        width = np.interp(x, *np.transpose(knots)) * np.r_[0.8, np.ones(12)]
        y = bow * np.sin(x * 5) * x
        return sweep(np.column_stack([x, y, width, width * flatness]), material, u(2, 3))

    if coat or rng.random() < 0.5:
        knots = [
            (-1, half * u(0.9, 1.15)),
            (-0.85, half * u(0.85, 1)),
            (-0.6, half),
            (-0.25, half * u(0.55, 0.95)),
            (0, u(0.03, 0.038)),
        ]
        return piece(knots, coat or materials.handle(rng))
    end, thin = -u(0.35, 0.6), u(0.018, 0.038)
    core = piece(
        [(-0.7, thin), (-0.2, thin), (0, thin * u(1, 1.3))],
        steel if rng.random() < 0.5 else materials.plastic(rng),
    )
    half = max(half, thin * 1.25)
    knots = [
        (-1, half * u(1, 1.2)),
        (-0.9, half * u(0.85, 1)),
        (-0.72, half),
        (end - 0.06, half * 0.85),
        (end, half * u(0.75, 1.05)),
    ]
    return core + piece(knots, materials.grip(rng))


def hammer(rng: Generator, style: str | None = None) -> Model:
    style = style or str(rng.choice(list(HEADS), p=[share for _, share in HEADS.values()]))
    coat = materials.plastic(rng) if style == "dead-blow" else None
    steel = coat or (materials.steel(rng) if rng.random() < 0.88 else materials.plastic(rng))
    head = turned(
        HEADS[style][0](rng, steel).transformed(np.eye(3) * rng.uniform(0.85, 1.28)), -math.pi / 2, -0.02
    )
    model = head + shaft(rng, steel, coat)
    length_m = rng.uniform(0.4, 0.5) if style == "sledge" else rng.uniform(0.26, 0.36)
    return model.transformed(np.diag([1, rng.choice([-1, 1]), 1]) * length_m / model.size_m[0]).at_rest()
