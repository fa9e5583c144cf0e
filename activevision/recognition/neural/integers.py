"""Runs a vision transformer's matrix products in 8 bits, which is twice as fast on most processors."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch

from activevision.arrays import Image


def available() -> bool:
    """Only this engine is faster than floats."""
    return torch.backends.quantized.engine in ("x86", "fbgemm") and hasattr(
        torch.ops.quantized, "linear_dynamic"
    )


def _sample_picture() -> Image:
    """Patches of colour at several scales. Which channels run large hardly depends on the picture."""
    rng = np.random.default_rng(0)
    scales = [
        cv2.resize(rng.normal(0, 120 / cells**0.5, (cells, cells, 3)), (224, 224), interpolation=smoothing)
        for cells, smoothing in ((3, cv2.INTER_CUBIC), (9, cv2.INTER_NEAREST), (40, cv2.INTER_CUBIC))
    ]
    return (128 + np.sum(scales, axis=0)).clip(0, 255).astype(np.uint8)


def _product(packed: Any, gains: torch.Tensor, bias: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    """Each token has a scale of its own, as a few are a hundred times the rest."""
    inputs = inputs * gains
    scales = inputs.abs().amax(-1, keepdim=True).clamp_min_(1e-12)
    return torch.addcmul(bias, torch.ops.quantized.linear_dynamic(inputs.div_(scales), packed, True), scales)


def _convert(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    """Large channels share their size with the weights (SmoothQuant; Xiao and others, 2023)."""
    sizes = inputs.flatten(0, -2).pow(4).mean(0).pow(0.25)
    gains = (layer.weight.abs().amax(0).clamp_min(1e-6) / (sizes + 0.05 * sizes.mean())).sqrt()
    weights = layer.weight / gains
    steps = weights.abs().amax(1).double().clamp_min(1e-12) / 127
    rounded = torch.quantize_per_channel(weights, steps, torch.zeros(len(steps), dtype=int), 0, torch.qint8)
    bias = torch.zeros(len(steps)) if layer.bias is None else layer.bias.detach()
    layer.forward = partial(_product, torch.ops.quantized.linear_prepack(rounded), gains, bias)
    return layer.forward(inputs)


def quantise(blocks: Any, see: Callable[[Image], object]) -> None:
    """`see` must run a picture through `blocks`, whose layers are converted as it reaches them."""
    for layer in blocks.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = partial(_convert, layer)
    with torch.inference_mode(), warnings.catch_warnings(action="ignore"):
        see(_sample_picture())
