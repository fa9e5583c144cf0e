"""A small convolutional network: an optional last stage, which sees what depth-3 trees cannot."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from activevision.arrays import Array
from activevision.recognition.boosted.windows import OUTLINE_NORMALS

# (channels, kernel, stride), padded by 1 and rectified; then two dense layers.
CONVOLUTIONS = ((16, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2))
FLAT, HIDDEN = 3 * 4 * 96, 128
# The outputs: log-odds for a whole crop, log-odds for a front crop, the window's offsets, and the shape.
WHOLE, FRONT, OFFSETS, SHAPE = 0, 1, slice(2, 6), slice(6, None)
OUTPUTS = 7 + len(OUTLINE_NORMALS)
OUTPUT_UNITS = np.r_[1, 1, 0.06, 0.05, 0.1, 0.12, 0.2, np.full(len(OUTLINE_NORMALS), 0.1)].astype(np.float32)


def _matrix_shapes() -> list[tuple[int, int]]:
    inputs = [3, *(channels for channels, _, _ in CONVOLUTIONS)]
    convolutions = [
        (side * side * before, after) for before, (after, side, _) in zip(inputs, CONVOLUTIONS, strict=False)
    ]
    return [*convolutions, (FLAT, HIDDEN), (HIDDEN, OUTPUTS)]


def normalised(crops: Array) -> Array:
    values = crops.reshape(len(crops), math.prod(crops.shape[1:])).astype(np.float32)
    values -= values.mean(1, keepdims=True)
    values /= np.sqrt(np.einsum("ni,ni->n", values, values) / values.shape[1])[:, None] + 8
    return values.reshape(crops.shape)


@dataclass(frozen=True, eq=False)
class Network:
    parameters: Array  # each layer's matrix, then its bias, end to end; empty if there is no network

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.float16))

    def __bool__(self) -> bool:
        return bool(self.parameters.size)

    @cached_property
    def _layers(self) -> list[Array]:
        shapes = _matrix_shapes()
        ends = np.cumsum([(rows + 1) * columns for rows, columns in shapes])
        parts = np.split(self.parameters.astype(np.float32), ends[:-1])
        return [part.reshape(rows + 1, columns) for part, (rows, columns) in zip(parts, shapes, strict=True)]

    def outputs(self, crops: Array) -> Array:
        """(n, OUTPUTS); all zero if there is no network."""
        if not self or not len(crops):
            return np.zeros((len(crops), OUTPUTS), np.float32)
        values = normalised(crops)
        for (channels, side, stride), layer in zip(CONVOLUTIONS, self._layers, strict=False):
            padded = np.pad(values, ((0, 0), (1, 1), (1, 1), (0, 0)))
            patches = np.lib.stride_tricks.sliding_window_view(padded, (side, side), axis=(1, 2))[
                :, ::stride, ::stride
            ]
            rows = patches.transpose(0, 1, 2, 4, 5, 3).reshape(-1, len(layer) - 1)
            values = np.maximum(rows @ layer[:-1] + layer[-1], 0).reshape(*patches.shape[:3], channels)
        hidden, last = self._layers[-2:]
        values = np.maximum(values.reshape(len(crops), FLAT) @ hidden[:-1] + hidden[-1], 0)
        return (values @ last[:-1] + last[-1]) * OUTPUT_UNITS
