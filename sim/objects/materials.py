"""Generated surfaces: wood, steel, plastic, print, tiles."""

import colorsys
import string

import cv2
import numpy as np
from numpy.random import Generator

from activevision.arrays import Array, Image
from activevision.sim.mesh import Material


def _hsv(hue: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value)[::-1]) * 255


def grey(rng: Generator, low: float, high: float) -> Array:
    return rng.uniform(low, high) * rng.uniform(0.96, 1.04, 3)


def colour(rng: Generator) -> Array:
    """BGR, with the reds, yellows, blues, blacks and whites that manufacturers favour."""
    if rng.random() < 0.3:
        return grey(rng, 20, 60) if rng.random() < 0.6 else grey(rng, 90, 235)
    hue = rng.choice([0.0, 0.06, 0.14, 0.6, rng.random(), rng.random()]) + rng.normal(0, 0.015)
    return _hsv(hue, rng.uniform(0.5, 0.95), rng.uniform(0.45, 0.95))


def _noise(rng: Generator, side_px: int, rows: int, columns: int) -> Array:
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def _mottled(rng: Generator, bgr: Array, strength: float, side_px: int = 32) -> Image:
    shade = _noise(rng, side_px, 4, 4) + 0.7 * _noise(rng, side_px, side_px // 3, side_px // 3)
    return cv2.convertScaleAbs(np.maximum(1 + strength * shade, 0)[..., None] * bgr.astype(np.float32))


def plastic(rng: Generator, bgr: Array | None = None) -> Material:
    return Material(
        _mottled(rng, colour(rng) if bgr is None else bgr, rng.uniform(0, 0.06)), rng.uniform(0.1, 0.7)
    )


def rubber(rng: Generator) -> Material:
    return Material(_mottled(rng, grey(rng, 22, 65), rng.uniform(0.02, 0.15)), rng.uniform(0.05, 0.3))


def steel(rng: Generator) -> Material:
    """Polished, blackened or rusty."""
    finish = rng.random()
    if finish < 0.45:
        return Material(_mottled(rng, grey(rng, 115, 215), rng.uniform(0, 0.1)), rng.uniform(0.4, 0.9), 0.9)
    bgr = grey(rng, 30, 105) if finish < 0.8 else _hsv(0.06, rng.uniform(0.15, 0.55), rng.uniform(0.22, 0.5))
    return Material(
        _mottled(rng, bgr, rng.uniform(0.03, 0.25), 64), rng.uniform(0.1, 0.55), rng.uniform(0.1, 0.6)
    )


def wood(rng: Generator, side_px: int = 64) -> Material:
    value = rng.uniform(0.3, 0.92)
    bgr = _hsv(rng.uniform(0.045, 0.075) + 0.04 * value, rng.uniform(0.25, 0.7), value)
    grain = _noise(rng, side_px, 4, side_px // 3) + _noise(rng, side_px, 3, side_px // 12)
    shade = 1 + rng.uniform(0.02, 0.09) * grain + rng.uniform(0, 0.1) * _noise(rng, side_px, 5, 3)
    return Material(cv2.convertScaleAbs(shade[..., None] * bgr.astype(np.float32)), rng.uniform(0.05, 0.45))


def grip(rng: Generator) -> Material:
    """Moulded rubber: plain, ribbed, or inlaid with a second colour."""
    base = rubber(rng) if rng.random() < 0.55 else plastic(rng)
    bgr, style = cv2.resize(base.bgr, (64, 64)), rng.random()
    if style < 0.45:
        centre, axes = int(rng.integers(20, 44)), (int(rng.integers(3, 11)), int(rng.integers(10, 34)))
        inlay = colour(rng).tolist()
        for x in (0, 32, 64):
            cv2.ellipse(bgr, (x, centre), axes, rng.normal(0, 8), 0, 360, inlay, -1)
    elif style < 0.65:
        bgr[4 : 60 : int(rng.integers(3, 8))] //= 2
    return Material(bgr, base.gloss)


def handle(rng: Generator) -> Material:
    """Wood, perhaps labelled or dipped in paint, or a moulded grip."""
    if rng.random() < 0.45:
        return grip(rng)
    material = wood(rng)
    if rng.random() < 0.25:
        material.bgr[int(rng.integers(35, 56)) :] = colour(rng)
    if rng.random() < 0.3:
        top = int(rng.integers(8, 34))
        material.bgr[top : top + int(rng.integers(4, 14)), 24:40] = colour(rng)
    return material


def printed(rng: Generator, side_px: int = 128) -> Material:
    """Packaging: blocks of colour, discs and words."""
    bgr = np.full((side_px, side_px, 3), colour(rng), np.uint8)
    for _ in range(rng.integers(2, 7)):
        x0, y0, x1, y1 = rng.integers(-side_px // 4, side_px * 5 // 4, 4).tolist()
        if rng.random() < 0.6:
            cv2.rectangle(bgr, (x0, y0), (x1, y1), colour(rng).tolist(), -1)
        else:
            cv2.circle(bgr, (x0, y0), abs(x1) // 3, colour(rng).tolist(), -1, cv2.LINE_AA)
    for y in rng.integers(side_px // 8, side_px, rng.integers(2, 6)).tolist():
        word = "".join(rng.choice(list(string.ascii_uppercase + "   "), 9))
        size = rng.uniform(0.25, 1.1) * side_px / 128
        cv2.putText(
            bgr, word, (side_px // 16, y), cv2.FONT_HERSHEY_DUPLEX, size, colour(rng).tolist(), 1, cv2.LINE_AA
        )
    return Material(bgr, rng.uniform(0.05, 0.4))


def surface(rng: Generator) -> Material:
    """A bench top, floor or wall: wood, paint, tiles or pegboard, with stains and scratches."""
    side_px, style = 512, rng.random()
    paint = 0.7 * grey(rng, 70, 230) + 0.3 * colour(rng)
    bgr = wood(rng, side_px).bgr if style < 0.45 else _mottled(rng, paint, rng.uniform(0.01, 0.06), side_px)
    step, dark = int(rng.choice([64, 128, 256])), (bgr[0, 0] * rng.uniform(0.4, 0.85)).tolist()
    if style < 0.2 or style > 0.8:
        bgr[:, ::step] = bgr[:, 1::step] = dark
    if style > 0.8:
        bgr[::step] = bgr[1::step] = dark
    elif style > 0.72:
        bgr[(np.arange(side_px) % 16 < 3)[:, None] & (np.arange(side_px) % 16 < 3)] = dark
    for x, y, dx, dy in rng.uniform(
        [0, 0, -40, -40], [side_px, side_px, 40, 40], (rng.integers(25), 4)
    ).astype(int):
        cv2.line(bgr, (x, y), (x + dx, y + dy), (bgr[y, x] * rng.uniform(0.7, 1.2)).tolist(), 1, cv2.LINE_AA)
    return Material(bgr, rng.uniform(0, 0.15))
