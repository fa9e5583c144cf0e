"""Real pictures to search: photographs of tools, at the size of things in a room, among indoor scenes."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from activevision.app.training.sources import indoor_photos
from activevision.arrays import Array, Image
from activevision.bench.fitting.traces import Truth
from activevision.bench.photos import TUNING_GROUPS, labelled_photos
from activevision.geometry.frames import Mount, angle_between
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.sighting import Hypothesis
from activevision.sim.photograph import FLAT_FIELD_RAD
from activevision.vision.pictures import read_picture, shrunk

WIDTH_PX, HEIGHT_PX, CELL_PX = 1280, 960, 320
TOOL_PHOTOS, LENGTHS_PX = 4, (60, 240)


def tuning_photos(data: Path) -> list[tuple[Path, list[list[float]]]]:
    return [(path, boxes) for path, group, boxes in labelled_photos(data) if group in TUNING_GROUPS]


def mosaic(data: Path, hammer: int | None, rng: Generator) -> tuple[Image, Truth]:
    """With one of the photographs of hammers, chosen by its number, or with other tools alone."""
    rooms = [read_picture(each) for each in rng.choice(np.array(indoor_photos(data, "tuning")), 4, False)]
    quarters = [cv2.resize(bgr, (WIDTH_PX // 2, HEIGHT_PX // 2)) for bgr in rooms]
    canvas = np.vstack([np.hstack(quarters[:2]), np.hstack(quarters[2:])])
    hammers, others = ([each for each in tuning_photos(data) if bool(each[1]) == side] for side in (1, 0))
    chosen = [others[index] for index in rng.choice(len(others), TOOL_PHOTOS, replace=False)]
    if hammer is not None:
        chosen[0] = hammers[hammer % len(hammers)]
    columns, boxes_px = WIDTH_PX // CELL_PX, []
    cells = rng.permutation(columns * (HEIGHT_PX // CELL_PX))
    for cell, (path, boxes) in zip(cells, chosen, strict=False):
        whole = read_picture(path)
        longest = max((max(box[2:]) for box in boxes), default=0.7 * max(whole.shape))
        length_px = math.exp(rng.uniform(*np.log(LENGTHS_PX)))
        bgr = shrunk(whole, min(round(max(whole.shape) * length_px / longest), CELL_PX))
        top, left = np.array(divmod(cell, columns)) * CELL_PX + (CELL_PX - np.array(bgr.shape[:2])) // 2
        canvas[top : top + bgr.shape[0], left : left + bgr.shape[1]] = bgr
        boxes_px += [np.array(box) * len(bgr) / len(whole) + (left, top, 0, 0) for box in boxes]
    return canvas, _truth(boxes_px)


def _truth(boxes_xywh: list[Array]) -> Truth:
    """At a range of 1 m, as a photograph has none."""
    view = View.of(Lens(WIDTH_PX, HEIGHT_PX, FLAT_FIELD_RAD), Mount(), 0, 0)
    rays = [view.rays(box[:2] + box[2:] / 2) for box in boxes_xywh]
    sizes_rad = [0.9 * angle_between(view.rays(box[:2]), view.rays(box[:2] + box[2:])) for box in boxes_xywh]

    def hit(hypothesis: Hypothesis) -> int | None:
        lead = hypothesis.sightings[0]
        for index, (ray, size_rad) in enumerate(zip(rays, sizes_rad, strict=True)):
            if angle_between(lead.ray, ray) < 0.4 * size_rad and 0.3 < lead.size_rad / size_rad < 2.2:
                return index
        return None

    return Truth(rays, sizes_rad, hit)
