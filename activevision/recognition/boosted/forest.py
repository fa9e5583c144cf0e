"""Boosted trees of depth 3 over 8-bit features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel


@dataclass(frozen=True, eq=False)
class Forest:
    """Node n's children are 2n + 1 and, where the feature reaches the threshold, 2n + 2."""

    features: Array  # (trees, 7) int32
    thresholds: Array  # (trees, 7) uint8
    leaves: Array  # (trees, 8) float32

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros((0, 7), np.int32), np.zeros((0, 7), np.uint8), np.zeros((0, 8), np.float32))

    def __len__(self) -> int:
        return len(self.leaves)

    def __add__(self, other: "Forest") -> "Forest":
        return Forest(*(np.concatenate([mine, vars(other)[name]]) for name, mine in vars(self).items()))

    def scores(self, rows: Array) -> Array:
        """For uint8 (examples, features), in either memory order."""
        rows = rows if rows.flags.forc else np.ascontiguousarray(rows)
        starts, places = (
            np.arange(len(rows)) * rows.strides[0],
            self.features.astype(np.int64) * rows.strides[1],
        )
        scores = np.zeros(len(rows), np.float32)
        add_scores(rows.ravel("K"), starts, places, self.thresholds, self.leaves, scores)
        return scores


@kernel
def add_scores(
    values: Array, starts: Array, places: Array, thresholds: Array, leaves: Array, scores: Array
) -> None:
    """A node of an example reads `values[start + place]`."""
    for example in range(len(starts)):
        start, total = starts[example], np.float32(0)
        for tree in range(len(leaves)):
            node = np.uint64(0)
            for _ in range(3):
                right = values[np.uint64(start + places[tree, node])] >= thresholds[tree, node]
                node = node + node + np.uint64(1) + np.uint64(right)
            total += leaves[tree, node - np.uint64(7)]
        scores[example] += total
