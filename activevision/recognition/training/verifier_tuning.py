"""Tunes the close-up verifier from DINOv2-small with PyTorch, which nothing needs to run it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from activevision.arrays import Array
from activevision.recognition.boosted.verifier import (
    BLOCKS,
    CLOSE_CROP,
    FEATURES,
    HEADS,
    PATCH_PX,
    WIDTH,
    Verifier,
    patches,
)
from activevision.recognition.neural import hub
from activevision.recognition.training.chunks import Table

ORIGIN = "facebook/dinov2-small"
IMAGE_MEAN, IMAGE_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # as it was trained: red first
FROZEN_BLOCKS = 8  # they keep what the model knows of real pictures, and their outputs are computed once
BATCH, EPOCHS, RATE, HEAD_RATE = 64, 2, 1.6e-4, 2e-3
STEP = 0.24  # of a weight's code, in standard deviations: the finest that keeps a detector under 15 MB

ROUNDING_CROPS = 256

Layer = tuple[torch.Tensor, torch.Tensor]  # matrix (inputs, outputs) and bias


def _folded(weights: Mapping[str, torch.Tensor]) -> tuple[list[Layer], torch.Tensor]:
    """The published model as plain dense layers, and its positions for our crops' shape."""

    def layer(name: str) -> Layer:
        return weights[f"{name}.weight"].T, weights[f"{name}.bias"]

    def after_norm(norm: str, *names: str) -> Layer:
        matrix, bias = (torch.cat(parts, -1) for parts in zip(*map(layer, names), strict=True))
        return weights[f"{norm}.weight"][:, None] * matrix, bias + weights[f"{norm}.bias"] @ matrix

    def scaled(name: str, scale: str) -> Layer:
        matrix, bias = layer(name)
        return matrix * weights[f"{scale}.lambda1"], bias * weights[f"{scale}.lambda1"]

    # `patches` gives blue first, as levels / 64 - 2.
    mean, spread = torch.tensor(IMAGE_MEAN), torch.tensor(IMAGE_SPREAD)
    kernel = weights["embeddings.patch_embeddings.projection.weight"].permute(2, 3, 1, 0) / spread[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"] + (128 / 255 - mean) @ kernel.sum((0, 1))
    layers = [(kernel.flip(2).reshape(-1, WIDTH) * 64 / 255, bias)]
    for block in (f"encoder.layer.{index}" for index in range(BLOCKS)):
        parts = (f"{block}.attention.attention.{part}" for part in ("query", "key", "value"))
        layers += [
            after_norm(f"{block}.norm1", *parts),
            scaled(f"{block}.attention.output.dense", f"{block}.layer_scale1"),
            after_norm(f"{block}.norm2", f"{block}.mlp.fc1"),
            scaled(f"{block}.mlp.fc2", f"{block}.layer_scale2"),
        ]
    first, grid = weights["embeddings.position_embeddings"][0].tensor_split([1])
    grid = grid.T.reshape(1, WIDTH, math.isqrt(len(grid)), -1)
    shape = (CLOSE_CROP.height_px // PATCH_PX, CLOSE_CROP.width_px // PATCH_PX)
    grid = functional.interpolate(grid, shape, mode="bicubic")[0].flatten(1).T
    return layers, torch.cat([first + weights["embeddings.cls_token"][0], grid])


def _scales(matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For its rows and its columns, such that what is left has a spread of 1 in each."""
    rows = torch.ones(len(matrix), 1)
    for _ in range(3):
        columns = (matrix / rows).square().mean(0).sqrt() + 1e-12
        rows = (matrix / columns).square().mean(1, keepdim=True).sqrt() + 1e-12
    return rows, columns


def _coded(matrix: torch.Tensor, moments: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Rounds row by row, and lets the later rows make up for each error (GPTQ, by Frantar and others).

    `moments` are the sums of the products of the layer's inputs.
    """
    rows, columns = _scales(matrix)
    # The patches' embedding is small, and sensitive, so it gets finer steps.
    step = max(STEP * (len(matrix) % WIDTH == 0), float((matrix / rows / columns).abs().max()) / 120)
    damped = moments.double() + 0.01 * moments.diag().mean() * torch.eye(len(moments))
    spread = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    left, codes, rows = matrix.clone(), torch.empty_like(matrix), rows * step
    for index, unit in enumerate(rows * columns):
        codes[index] = (left[index] / unit).round().clamp(-127, 127)
        left[index:].addr_(spread[index, index:] / spread[index, index], codes[index] * unit - left[index])
    return codes, rows, columns


def _through(
    tokens: torch.Tensor, layers: Sequence[Layer], note: Callable[[torch.Tensor], None] = lambda _: None
) -> torch.Tensor:
    """Whole blocks, as `Verifier.features` runs them. `note` is shown each layer's inputs."""
    remaining = iter(layers)

    def dense(values: torch.Tensor) -> torch.Tensor:
        note(values)
        matrix, bias = next(remaining)
        return functional.linear(values, matrix.T, bias)

    with torch.autocast("cpu", enabled=hub.placement()[1] == torch.bfloat16):
        for _ in range(len(layers) // 4):
            projected = dense(functional.layer_norm(tokens, [WIDTH], eps=1e-6)).unflatten(-1, (3, HEADS, -1))
            mixed = functional.scaled_dot_product_attention(*projected.permute(2, 0, 3, 1, 4))
            tokens = tokens + dense(mixed.transpose(1, 2).flatten(2))
            tokens = tokens + dense(functional.gelu(dense(functional.layer_norm(tokens, [WIDTH], eps=1e-6))))
    return tokens


def _pooled(tokens: torch.Tensor) -> torch.Tensor:
    tokens = functional.layer_norm(tokens, [WIDTH], eps=1e-6)
    return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1)


def published() -> tuple[list[Layer], torch.Tensor]:
    from safetensors.torch import load_file

    return _folded(load_file(f"{hub.folder(ORIGIN)}/model.safetensors"))


def _embedded(values: torch.Tensor, layer: Layer, positions: torch.Tensor) -> torch.Tensor:
    return functional.pad(values @ layer[0] + layer[1], (0, 0, 1, 0)) + positions


@torch.no_grad()
def frozen_outputs(crops: Array, layers: Sequence[Layer], positions: torch.Tensor) -> torch.Tensor:
    return torch.cat(
        [
            _through(_embedded(values, layers[0], positions), layers[1 : 1 + 4 * FROZEN_BLOCKS]).half()
            for values in torch.from_numpy(patches(crops)).split(BATCH)
        ]
    )


def tuned(
    start: Sequence[Layer], tokens: torch.Tensor, true: torch.Tensor, advance: Callable[[int], None]
) -> tuple[list[Layer], torch.Tensor]:
    """The last blocks, and the head."""
    torch.manual_seed(0)
    # Folding left the weights with sizes far apart, so each is changed in units of its own scale.
    units = [math.prod(_scales(matrix)) / 0.03 for matrix, _ in start]
    changes = [torch.zeros_like(matrix, requires_grad=True) for matrix, _ in start]
    head = torch.zeros(FEATURES + 1, requires_grad=True)
    optimiser = torch.optim.AdamW([{"params": changes}, {"params": [head]}], weight_decay=0, fused=True)
    losses, half = torch.zeros(len(true)), len(true) // 2
    steps = math.ceil(len(true) / BATCH) + 2 * (EPOCHS - 1) * math.ceil(half / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [RATE, HEAD_RATE], total_steps=steps, pct_start=0.15, anneal_strategy="linear"
    )

    def layers() -> list[Layer]:
        return [
            (torch.addcmul(matrix, unit, change), bias)
            for (matrix, bias), unit, change in zip(start, units, changes, strict=True)
        ]

    def batches() -> Iterator[torch.Tensor]:
        """Every crop once; then half of them at a time, mostly those that it got most wrong."""
        yield from torch.randperm(len(true)).split(BATCH)
        for _ in range(2 * (EPOCHS - 1)):
            drawn = torch.multinomial(losses.clamp(1e-3, 0.5).sqrt(), half)
            yield from drawn[torch.randperm(half)].split(BATCH)

    for batch in batches():
        log_odds = _pooled(_through(tokens[batch].float(), layers())) @ head[:-1] + head[-1]
        optimiser.zero_grad()
        loss = functional.binary_cross_entropy_with_logits(log_odds, true[batch].float(), reduction="none")
        loss.mean().backward()
        losses[batch] = loss.detach()
        torch.nn.utils.clip_grad_norm_([*changes, head], 1.0)
        optimiser.step()
        schedule.step()
        advance(len(batch))
    return [(matrix.detach(), bias) for matrix, bias in layers()], head.detach()


def stored(layers: Sequence[Layer], positions: torch.Tensor, head: torch.Tensor, crops: Array) -> Verifier:
    """In under five bits a weight. The rounding is chosen to do least harm on these crops."""
    values, moments = torch.from_numpy(patches(crops)), []

    def note(inputs: torch.Tensor) -> None:
        with torch.autocast("cpu", enabled=False):
            moments.append(inputs.flatten(0, 1).float().T @ inputs.flatten(0, 1).float())

    note(values)
    _through(_embedded(values, layers[0], positions), layers[1:], note)
    coded = [_coded(matrix, each) for (matrix, _), each in zip(layers, moments, strict=True)]
    parts = [*zip(*coded, strict=True), [bias for _, bias in layers]]
    codes, *rest = (torch.cat([each.flatten() for each in part]).numpy() for part in parts)
    return Verifier(codes.astype(np.int8), *rest, positions.numpy(), head.numpy())  # type: ignore[call-arg]


def tune_verifier(tables: Sequence[Table], advance: Callable[[int], None]) -> Verifier:
    """`advance` counts each crop 1 + `EPOCHS` times."""
    (layers, positions), parts = published(), []
    for table in tables:
        parts.append(frozen_outputs(table.features(), layers, positions))
        advance(len(parts[-1]))
    true = torch.from_numpy(np.concatenate([table.targets() > 0 for table in tables]))
    frozen = 1 + 4 * FROZEN_BLOCKS
    last, head = tuned(layers[frozen:], torch.cat(parts), true, advance)
    sample = np.concatenate([table.features()[:: len(true) // ROUNDING_CROPS + 1] for table in tables])
    return stored([*layers[:frozen], *last], positions, head, sample)
