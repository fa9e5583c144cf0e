"""Trains the network stage with PyTorch, which nothing needs to run it."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from activevision.arrays import Array
from activevision.recognition.boosted import network
from activevision.recognition.boosted.network import Network
from activevision.recognition.boosted.windows import CROP_HEIGHT, CROP_WIDTH, OUTLINE_NORMALS
from activevision.recognition.training.chunks import Table

BATCH, TABLES_AT_ONCE = 128, 12
_REACHES = 7 + np.arange(len(OUTLINE_NORMALS))


def fit_network(tables: Sequence[Table], steps: int, advance: Callable[[int], None]) -> Network:
    """A table's targets are laid out as the outputs are: 1 or -1 for the score that applies, else 0."""
    torch.manual_seed(0)
    layers: list[nn.Module] = []
    before = 3
    for channels, side, stride in network.CONVOLUTIONS:
        layers += [
            nn.Conv2d(before, channels, side, stride, 1, bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(True),
        ]
        before = channels
    hidden, last = nn.Conv2d(before, network.HIDDEN, (3, 4)), nn.Conv2d(network.HIDDEN, network.OUTPUTS, 1)
    model = nn.Sequential(*layers, hidden, nn.ReLU(True), last, nn.Flatten()).to(
        memory_format=torch.channels_last
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=steps, pct_start=0.1, anneal_strategy="linear"
    )
    for _, (crops, targets) in zip(range(steps), _batches(tables, np.random.default_rng(0)), strict=False):
        outputs = model(torch.from_numpy(network.normalised(crops)).permute(0, 3, 1, 2))
        wanted = torch.from_numpy(targets / network.OUTPUT_UNITS)
        labels, placed = wanted[:, :2], wanted[:, network.WHOLE] > 0
        errors = nn.functional.smooth_l1_loss(
            outputs[placed, 2:], wanted[placed, 2:], reduction="none", beta=0.3
        )
        loss = (nn.functional.softplus(-labels * outputs[:, :2]) * labels.abs()).sum()
        loss = loss + 0.15 * errors[:, :5].sum() + 0.015 * errors[:, 5:].sum()
        optimiser.zero_grad()
        (loss / BATCH).backward()
        optimiser.step()
        schedule.step()
        advance(1)
    model.eval()
    fused = [nn.utils.fuse_conv_bn_eval(*layers[i : i + 2]) for i in range(0, len(layers), 3)]
    parts = [
        part for layer in (*fused, hidden, last) for part in (layer.weight.permute(2, 3, 1, 0), layer.bias)
    ]
    return Network(torch.cat([part.detach().flatten() for part in parts]).numpy().astype(np.float16))


def _batches(tables: Sequence[Table], rng: Generator) -> Iterator[tuple[Array, Array]]:
    """For ever, shuffled within a few chunks at a time."""
    while True:
        for group in np.array_split(rng.permutation(len(tables)), len(tables) // TABLES_AT_ONCE + 1):
            crops = np.concatenate([tables[i].features() for i in group]).reshape(
                -1, CROP_HEIGHT, CROP_WIDTH, 3
            )
            targets = np.concatenate([tables[i].targets() for i in group]).astype(np.float32)
            for rows in np.array_split(rng.permutation(len(crops)), len(crops) // BATCH + 1):
                yield _varied(crops[rows], targets[rows], rng)


def _varied(crops: Array, targets: Array, rng: Generator) -> tuple[Array, Array]:
    """Half are mirrored about the object's axis, and a few have their colours swapped."""
    mirrored = rng.random(len(crops)) < 0.5
    whole, front = (mirrored & (targets[:, output] != 0) for output in (network.WHOLE, network.FRONT))
    crops[whole], crops[front] = crops[whole, ::-1], crops[front, :, ::-1]
    targets[whole, 3:6:2] *= -1  # across, and turn
    targets[np.ix_(whole, _REACHES)] = targets[np.ix_(whole, np.roll(_REACHES[::-1], 1))]
    crops[: BATCH // 8] = crops[: BATCH // 8, ..., rng.permutation(3)]
    return crops, targets
