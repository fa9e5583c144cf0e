"""The paper's features (section III-C): the best match of a stored fragment within a rectangle.

Fragments are cut in groups that share a rectangle, so that one matrix product scores a whole group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from activevision.arrays import Array
from activevision.kernels import kernel
from activevision.recognition.boosted.cells import ORIENTATIONS, Described

PATCH_GROUPS, PATCHES_A_GROUP = 16, 25
HOG_GROUPS, HOGS_A_GROUP = 10, 20
DICTIONARY_FEATURES = PATCH_GROUPS * PATCHES_A_GROUP + HOG_GROUPS * HOGS_A_GROUP
PATCH_PX, PATCH_PLACES, PATCH_STEP_PX = 12, 4, 2  # a rectangle has 4 x 4 places, 2 pixels apart
HOG_CELLS, HOG_PLACES = 4, 3
_NOISE = 4.0  # grey levels: a flat patch must correlate with nothing


@dataclass(frozen=True, eq=False)
class Dictionary:
    patch_sites: Array  # (groups, 3): channel, and top and left of the rectangle
    patches: Array  # (groups, pixels, fragments): zero mean, unit length
    hog_sites: Array
    hogs: Array  # unit length

    @classmethod
    def cut(cls, positives: Described, rng: Generator) -> Self:
        patch_sites, patches = _cut(
            positives.planes,
            (PATCH_PX, PATCH_PX),
            (1, 1),
            PATCH_STEP_PX * (PATCH_PLACES - 1),
            (PATCH_GROUPS, PATCHES_A_GROUP),
            rng,
        )
        hog_sites, hogs = _cut(
            _hog_planes(positives),
            (HOG_CELLS, HOG_CELLS),
            (1, ORIENTATIONS),
            HOG_PLACES - 1,
            (HOG_GROUPS, HOGS_A_GROUP),
            rng,
        )
        patches -= patches.mean(1, keepdims=True)
        patches, hogs = (f / (np.linalg.norm(f, axis=1, keepdims=True) + 1e-6) for f in (patches, hogs))
        return cls(patch_sites, patches, hog_sites, hogs)

    def features(self, described: Described) -> Array:
        """uint8 (n, DICTIONARY_FEATURES)."""
        patches = _matches(
            described.planes,
            self.patch_sites,
            self.patches,
            PATCH_PX,
            PATCH_PLACES,
            PATCH_STEP_PX,
            PATCH_STEP_PX,
            True,
        )
        hogs = _matches(
            _hog_planes(described), self.hog_sites, self.hogs, HOG_CELLS, HOG_PLACES, 1, ORIENTATIONS, False
        )
        return np.clip(np.hstack([patches * 127 + 128, hogs * 384 - 128]), 0, 255).astype(np.uint8)


def _hog_planes(described: Described) -> Array:
    """A cell's orientations side by side in a row, so that a descriptor is a patch like any other."""
    count, rows, columns, bins = described.hog.shape
    return described.hog.reshape(count, 1, rows, columns * bins)


def _cut(
    planes: Array,
    cells: tuple[int, int],
    unit: tuple[int, int],
    slack: int,
    counts: tuple[int, int],
    rng: Generator,
) -> tuple[Array, Array]:
    """Sites are drawn where the mean positive has structure. `unit` is a cell's rows and columns."""
    (height, width), (groups, fragments) = np.multiply(cells, unit), counts
    mean = planes[:, -1].mean(0)
    spread = np.lib.stride_tricks.sliding_window_view(mean, (height, width))[:, :: unit[1]].std((2, 3))
    spread = spread[
        slack // 2 : len(spread) - (slack + 1) // 2, slack // 2 : spread.shape[1] - (slack + 1) // 2
    ]
    chosen = rng.choice(
        spread.size,
        groups,
        replace=False,
        p=(spread.astype(float) ** 2).ravel() / (spread.astype(float) ** 2).sum(),
    )
    tops, lefts = np.divmod(chosen, spread.shape[1])
    sites = np.column_stack([np.arange(groups) % planes.shape[1], tops, lefts * unit[1]])
    cuts = np.empty((groups, height * width, fragments), np.float32)
    for group, (channel, top, left) in enumerate(sites + np.array([0, slack // 2, slack // 2 * unit[1]])):
        picked = planes[
            rng.integers(len(planes), size=fragments), channel, top : top + height, left : left + width
        ]
        cuts[group] = picked.reshape(fragments, -1).T
    return sites, cuts


@kernel
def _matches(
    planes: Array,
    sites: Array,
    fragments: Array,
    height: int,
    places: int,
    row_step: int,
    column_step: int,
    centred: bool,
) -> Array:
    """The greatest normalised correlation (or, if not `centred`, dot product) of each fragment."""
    groups, size, count = fragments.shape
    width = size // height
    best = np.full((len(planes), groups * count), -1, np.float32)
    seen, products = (
        np.empty((places * places, size), np.float32),
        np.empty((places * places, count), np.float32),
    )
    for n in range(len(planes)):
        for group in range(groups):
            plane = planes[n, sites[group, 0]]
            for place in range(places * places):
                top, left = (
                    sites[group, 1] + place // places * row_step,
                    sites[group, 2] + place % places * column_step,
                )
                for y in range(height):
                    for x in range(width):
                        seen[place, np.uint64(y * width + x)] = plane[np.uint64(top + y), np.uint64(left + x)]
            np.dot(seen, fragments[group], products)
            for place in range(places * places):
                total = squares = np.float32(0)
                for i in range(size):
                    total += seen[place, i]
                    squares += seen[place, i] * seen[place, i]
                energy = (
                    max(squares - total * total / size, 0) + _NOISE**2 * size if centred else squares + 0.01
                )
                gain, row = np.float32(1 / np.sqrt(energy)), best[n, group * count :]
                for k in range(count):
                    row[k] = max(row[k], products[place, k] * gain)
    return best
