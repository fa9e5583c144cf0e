"""Training pictures: cutouts pasted on backgrounds, then spoilt as cameras spoil them (section III-B)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from activevision.arrays import Array, Image
from activevision.recognition.boosted.windows import OUTLINE_NORMALS
from activevision.recognition.training.cutouts import Batch, Cutout, Staged
from activevision.vision.pictures import jpeg

WIDTH, HEIGHT = 640, 480
UPRIGHT_ROLL_RAD = 0.35
LEAST_VISIBLE = 0.62


@dataclass(frozen=True, eq=False)
class Synthetic:
    bgr: Image
    windows: Array  # (n, 4), one for each pasted positive
    shapes: Array  # (n, 25): log(size / length), then the outline's reaches
    clear: Array  # (n,): those visible enough to learn from; the rest are neither positive nor negative
    lengths_px: tuple[float, float]  # the scales worth scanning


def synthesise(
    batch: Batch, upright: bool, close: bool, rng: Generator, sparse: bool = False, heaped: bool = False
) -> Synthetic:
    """`close` pictures hold a few large objects, the others many small ones. `sparse` ones hold one
    positive, as users' pictures do, so that they can calibrate probabilities. In `heaped` ones the
    positives may lie across each other."""
    canvas = _background(batch, rng)
    owners = np.full((HEIGHT, WIDTH), -1, np.int8)
    low_px, high_px, positives, distractors = (70, 190, 9, 26) if close else (26, 85, 26, 70)
    shadow = (rng.normal(0, 0.03, 2) + np.array([0, 0.015]), rng.uniform(0, 0.65), rng.uniform(0.006, 0.04))
    positives = 1 if sparse else positives if rng.random() < 0.8 else positives // 4
    distractors = int(distractors * rng.uniform(0.2, 1))
    # Most distractors lie underneath; the rest may hide part of a positive.
    order = np.argsort(np.r_[rng.uniform(0.5, 1, positives), rng.uniform(0, 0.85, distractors)])
    truths: list[Array] = []
    areas = []
    for is_positive in order < positives:
        pool = batch.positives if is_positive else batch.distractors
        length_px = math.exp(rng.uniform(math.log(low_px), math.log(high_px))) * (
            1 if is_positive else rng.uniform(0.7, 1.4)
        )
        sprite = _distorted(
            pool[int(rng.integers(len(pool)))],
            length_px,
            upright and (is_positive or rng.random() < 0.7),
            rng,
        )
        mask = sprite.bgra[..., 3] > 127
        if mask.sum() < 12:
            continue
        for _ in range(8):
            left, top = (
                int(rng.integers(-side // 5, max(limit - side * 4 // 5, 1)))
                for side, limit in zip(mask.shape[::-1], (WIDTH, HEIGHT), strict=True)
            )
            inside = np.s_[max(top, 0) : top + mask.shape[0], max(left, 0) : left + mask.shape[1]]
            part = np.s_[max(-top, 0) : HEIGHT - top, max(-left, 0) : WIDTH - left]
            may_hide = 0.3 if heaped else 0 if is_positive else 0.12
            if np.count_nonzero(owners[inside][mask[part]] >= 0) <= may_hide * mask.sum():
                _paste(
                    canvas[inside], sprite.bgra[part], shadow[0] * length_px, shadow[1], shadow[2] * length_px
                )
                owners[inside][mask[part]] = len(truths) if is_positive else -1
                if is_positive:
                    truths.append(_truth(mask, sprite.axis_rad, sprite.size_px, (left, top)))
                    areas.append(mask.sum())
                break
    visible = np.bincount(owners.ravel() + 1, minlength=len(areas) + 1)[1:] / np.array(areas)
    return _finished(canvas, truths, visible, close, rng)


def from_stage(staged: Staged, rng: Generator) -> Synthetic:
    truths = [_truth(s.mask, s.axis_rad, s.size_px) for s in staged.silhouettes]
    return _finished(staged.bgr, truths, np.array([s.visible for s in staged.silhouettes]), staged.close, rng)


def bare(background: Image, rng: Generator) -> Synthetic:
    """A part of a background with nothing pasted on it, enlarged as a camera that zooms would show it."""
    width_px = min(background.shape[1], background.shape[0] * WIDTH // HEIGHT) * rng.uniform(0.35, 1)
    size = np.maximum(np.array([width_px, width_px * HEIGHT / WIDTH], int), 1)
    left, top = rng.integers(np.array(background.shape[1::-1]) - size + 1)
    canvas = cv2.resize(background[top : top + size[1], left : left + size[0]], (WIDTH, HEIGHT))
    return _finished(canvas, [], np.zeros(0), size[0] < WIDTH / 2, rng)


def _finished(canvas: Image, truths: list[Array], visible: Array, close: bool, rng: Generator) -> Synthetic:
    truth = np.reshape(truths, (-1, 5 + len(OUTLINE_NORMALS)))
    clear = (visible >= LEAST_VISIBLE) & (truth[:, 2] >= 24)
    return Synthetic(
        _photographed(canvas, close, rng), truth[:, :4], truth[:, 4:], clear, (62.0 if close else 32.0, 700.0)
    )


def _background(batch: Batch, rng: Generator) -> Image:
    source = batch.backgrounds[int(rng.integers(len(batch.backgrounds)))]
    scale = max(WIDTH / source.shape[1], HEIGHT / source.shape[0]) * rng.choice([1, 1, rng.uniform(1, 2.5)])
    turn = cv2.getRotationMatrix2D(
        rng.uniform(0.35, 0.65, 2) * source.shape[1::-1], rng.choice([0, rng.uniform(-180, 180)]), scale
    )
    turn[:, 2] += (
        np.array([WIDTH, HEIGHT]) / 2
        - turn @ [source.shape[1] / 2, source.shape[0] / 2, 1]
        + rng.normal(0, 40, 2)
    )
    picture = cv2.warpAffine(source, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.15:  # a bare table, or a catalogue's white
        plain = np.full_like(
            picture, rng.uniform(60, 255) * rng.uniform(0.85, 1, 3) if rng.random() < 0.7 else 255
        )
        return cv2.addWeighted(plain, 1 - (share := rng.uniform(0, 0.15)), picture, share, 0)
    return cv2.transform(picture[:, :: rng.choice([-1, 1])], _repaint(rng, 0.3))


def _repaint(rng: Generator, chance: float) -> Array:
    """A colour matrix that leaves greys grey: a turn of hue, and a change of saturation and brightness."""
    hue_turn = cv2.Rodrigues(
        np.full(
            3, (rng.uniform(-math.pi, math.pi) if rng.random() < chance else rng.normal(0, 0.08)) / 3**0.5
        )
    )[0]
    saturation = rng.uniform(0.55, 1.25)
    return (saturation * hue_turn + (1 - saturation) / 3) * math.exp(rng.normal(0, 0.2))


def _distorted(cutout: Cutout, length_px: float, upright: bool, rng: Generator) -> Cutout:
    """Turned, mirrored, stretched, seen in perspective, repainted and worn, with a margin for its shadow."""
    scale = length_px / max(cutout.bgra.shape[:2])
    # Shrinking first, with averaging, keeps thin parts from breaking up.
    shrink = min(scale * 1.3, 1.0)
    size = np.maximum(np.rint(np.array(cutout.bgra.shape[1::-1]) * shrink), 2).astype(int)
    bgra = cv2.resize(cutout.bgra, size.tolist(), interpolation=cv2.INTER_AREA)
    roll = rng.uniform(-1, 1) * (UPRIGHT_ROLL_RAD if upright else math.pi)
    stretch = np.diag([rng.choice([-1, 1]), 1]) @ (
        np.eye(2) + rng.normal(0, rng.choice([0.04, 0.05, 0.14]), (2, 2))
    )
    linear = (
        np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
        @ stretch
        * scale
        / shrink
    )
    warp = np.vstack([np.column_stack([linear, [0, 0]]), [*rng.normal(0, 0.1, 2) / size.max(), 1]])
    warp = warp @ np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, 1]])
    corners = cv2.perspectiveTransform(np.array([[[0, 0], [1, 0], [0, 1], [1, 1]]], float) * size, warp)[0]
    low, high = corners.min(0) - 0.1 * length_px, corners.max(0) + 0.1 * length_px
    warp = np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]]) @ warp
    repaint = np.eye(4)
    repaint[:3, :3] = _repaint(rng, 0.15)
    bgra = cv2.transform(bgra, repaint)
    wear = 1 + rng.uniform(0, 0.2) * rng.standard_normal((*rng.integers(2, 24, 2), 1), np.float32) * np.array(
        [1, 1, 1, 0], np.float32
    )
    bgra = cv2.multiply(bgra, cv2.resize(wear, size.tolist()), dtype=cv2.CV_8U)
    bgra = cv2.warpPerspective(bgra, warp, np.ceil(high - low).astype(int).tolist())
    x, y = linear @ [math.cos(cutout.axis_rad), math.sin(cutout.axis_rad)]
    return Cutout(bgra, math.atan2(y, x), cutout.size_px * shrink * abs(np.linalg.det(linear)) ** 0.5)


def _paste(canvas: Image, bgra: Image, shadow_px: Array, darkness: float, softness_px: float) -> None:
    alpha = bgra[..., 3].astype(np.float32) / 255
    shadow = cv2.warpAffine(alpha, np.column_stack([np.eye(2), shadow_px]), alpha.shape[::-1])
    shadow = cv2.blur(shadow, (2 * round(softness_px) + 1,) * 2)
    through = cv2.cvtColor((1 - alpha) * (1 - np.float32(darkness) * shadow), cv2.COLOR_GRAY2BGR)
    canvas[:] = cv2.add(
        cv2.multiply(canvas, through, dtype=cv2.CV_8U), cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR)
    )


def _truth(mask: Array, axis_rad: float, size_px: float, corner: tuple[int, int] = (0, 0)) -> Array:
    """The window, centred on the line along which most of the object's length lies, and the shape."""
    cos, sin = math.cos(axis_rad), math.sin(axis_rad)
    axes = np.array([[cos, -sin], [sin, cos]])
    points = (np.argwhere(mask)[:, ::-1] + np.array(corner)) @ axes
    slices = ((points[:, 0] - points[:, 0].min()) / 1.5).astype(int)
    counts = np.bincount(slices)
    spine = np.median(np.bincount(slices, points[:, 1])[counts > 0] / counts[counts > 0])
    centre = np.array([(points[:, 0].min() + points[:, 0].max()) / 2, spine])
    length = max(np.ptp(points[:, 0]), 1.15 * np.ptp(points[:, 1])) + 1
    hull = cv2.convexHull((points - centre).astype(np.float32)).reshape(-1, 2)
    reaches = ((hull @ OUTLINE_NORMALS.T).max(0) + 0.5) / length
    return np.r_[axes @ centre, length, axis_rad, math.log(size_px / length), reaches]


def _photographed(bgr: Image, close: bool, rng: Generator) -> Image:
    """Uneven light, non-linear exposure, blur or sharpening, noise and JPEG."""
    light = cv2.resize(
        np.exp(rng.uniform(0, 0.25) * rng.standard_normal((4, 5), np.float32)), (WIDTH, HEIGHT)
    )
    bgr = cv2.multiply(bgr, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), dtype=cv2.CV_8U)
    levels = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.22)) * np.exp(
        rng.normal(0, 0.15) + rng.normal(0, 0.04, 3)
    )
    bgr = cv2.LUT(bgr, np.clip(levels * 255 + rng.uniform(-10, 20), 0, 255).astype(np.uint8)[None])
    soft = cv2.GaussianBlur(bgr, (0, 0), rng.uniform(0.3, 1.2 if close else 0.8))
    bgr = cv2.addWeighted(bgr, 1.6, soft, -0.6, 0) if rng.random() < 0.25 else soft
    bgr = cv2.addWeighted(
        bgr, 1, rng.integers(256, size=bgr.shape, dtype=np.uint8), noise := rng.uniform(0, 0.06), -128 * noise
    )
    return cv2.imdecode(np.frombuffer(jpeg(bgr, int(rng.integers(45, 100))), np.uint8), cv2.IMREAD_COLOR)
