"""The close-up verifier: a vision transformer (DINOv2-small, tuned), run with NumPy.

The cascade shrinks every window to 48 px. This sees it at 112, and began from a model of real photographs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel
from activevision.recognition.boosted.windows import CropShape

CLOSE_CROP, PATCH_PX = CropShape(126, 84, 112), 14
WIDTH, HEADS, BLOCKS = 384, 6, 12
FEATURES = 2 * WIDTH  # the class token, then the mean of the patches
# Inputs and outputs of each dense layer: the patches' embedding, then four for each block.
LAYERS = (
    (3 * PATCH_PX**2, WIDTH),
    *BLOCKS * ((WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)),
)
TOKENS = 1 + CLOSE_CROP.width_px * CLOSE_CROP.height_px // PATCH_PX**2


def patches(crops: Array) -> Array:
    """(n, patches, values) of crops (n, height, width, 3)."""
    rows, columns = (side // PATCH_PX for side in crops.shape[1:3])
    cut = crops.reshape(len(crops), rows, PATCH_PX, columns, PATCH_PX, 3).transpose(0, 1, 3, 2, 4, 5)
    return cut.reshape(len(crops), rows * columns, -1).astype(np.float32) / 64 - 2


@kernel
def _normalised(rows: Array) -> Array:
    """Layer normalisation. Its gains and offsets are folded into the layer that follows."""
    result = np.empty_like(rows)
    for index in range(len(rows)):
        centred = rows[index] - rows[index].mean()
        result[index] = centred / np.sqrt((centred * centred).mean() + 1e-6)
    return result


def _gelu(values: Array) -> Array:
    inner = values * values
    inner *= 0.0356774
    inner += 0.7978846
    inner *= values
    np.tanh(inner, out=inner)
    inner += 1
    inner *= values
    inner *= 0.5
    return inner


@dataclass(frozen=True, eq=False)
class Verifier:
    """Every array is empty in a detector that has no verifier."""

    codes: Array  # int8: each layer's matrix, end to end, in steps of its rows' and columns' scales
    row_scales: Array
    column_scales: Array
    biases: Array
    positions: Array  # (TOKENS, WIDTH); the first row is the class token
    head: Array  # (FEATURES + 1,): from `features`, and 1, to log-odds

    @classmethod
    def empty(cls) -> Self:
        return cls(*[np.zeros(0, np.float32)] * 6)

    def __bool__(self) -> bool:
        return bool(self.head.size)

    def check(self) -> None:
        rows, columns = np.transpose(LAYERS)
        sizes = [rows @ columns, rows.sum(), columns.sum(), columns.sum(), TOKENS * WIDTH, FEATURES + 1]
        if self and [getattr(self, name).size for name in self.__dataclass_fields__] != sizes:
            raise ValueError("its verifier is not whole")

    @cached_property
    def layers(self) -> list[tuple[Array, Array]]:
        """Each dense layer's matrix and bias."""
        rows, columns = np.transpose(LAYERS)
        layers = []
        for codes, row_scales, column_scales, bias in zip(
            np.split(self.codes, np.cumsum(rows * columns)[:-1]),
            np.split(self.row_scales, np.cumsum(rows)[:-1]),
            np.split(self.column_scales, np.cumsum(columns)[:-1]),
            np.split(self.biases, np.cumsum(columns)[:-1]),
            strict=True,
        ):
            matrix = codes.reshape(len(row_scales), -1) * row_scales[:, None]
            matrix *= column_scales
            layers.append((matrix, bias))
        return layers

    def features(self, crops: Array) -> Array:
        """(n, FEATURES) of one or more crops of the shape `CLOSE_CROP`."""
        count, layers = len(crops), iter(self.layers)

        def dense(values: Array) -> Array:
            matrix, bias = next(layers)
            result = values @ matrix
            result += bias
            return result

        tokens = np.tile(self.positions, (count, 1, 1))
        tokens[:, 1:] += dense(patches(crops))
        tokens = tokens.reshape(-1, WIDTH)
        for _ in range(BLOCKS):
            projected = dense(_normalised(tokens)).reshape(count, TOKENS, 3, HEADS, -1)
            queries, keys, values = projected.transpose(2, 0, 3, 1, 4)
            weights = queries @ keys.mT * np.float32((WIDTH // HEADS) ** -0.5)
            weights = np.exp(weights - weights.max(-1, keepdims=True))
            mixed = weights @ values / weights.sum(-1, keepdims=True)
            tokens += dense(mixed.transpose(0, 2, 1, 3).reshape(-1, WIDTH))
            tokens += dense(_gelu(dense(_normalised(tokens))))
        tokens = _normalised(tokens).reshape(count, TOKENS, WIDTH)
        return np.hstack([tokens[:, 0], tokens[:, 1:].mean(1)])

    def log_odds(self, crops: Array) -> Array:
        return self.features(crops) @ self.head[:-1] + self.head[-1] if len(crops) else np.zeros(0)
