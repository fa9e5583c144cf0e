"""Pretrained models, by name from the Hugging Face hub or from a folder, on the fastest device there is."""

import sys
import timeit
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers

from activevision.arrays import Array, Image
from activevision.errors import InputError
from activevision.recognition.neural import integers

_NEEDED = ["*.json", "*.safetensors", "*.txt", "*.model"]  # never a pickle


class Unavailable(InputError):
    """The hub refuses the model, or cannot be reached."""


@cache
def folder(name: str) -> str:
    """The network is asked only for what is not on disk."""
    if Path(name).is_dir():
        return name
    try:
        local = huggingface_hub.snapshot_download(name, allow_patterns=_NEEDED, local_files_only=True)
        # Another program may have fetched the weights alone.
        if all(any(Path(local).glob(part)) for part in ("*.safetensors", "*processor_config.json")):
            return local
    except (OSError, ValueError):
        pass
    try:
        print(f"Downloading {name}, once.", file=sys.stderr)
        return huggingface_hub.snapshot_download(name, allow_patterns=_NEEDED)  # with sizes and progress
    except Exception as error:  # its HTTP library's errors have no common base with its own
        raise Unavailable(
            f"cannot download the model {name!r} ({type(error).__name__}); check its name and the network,"
            " or give a folder that holds it"
        ) from error


def load(kind: Any, name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    path = folder(name)
    try:
        return kind.from_pretrained(path, **options)
    except (OSError, ValueError, KeyError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0][:160]
        raise InputError(f"cannot use {name!r} for this ({reason}); name another model") from error


@cache
def placement() -> tuple[torch.device, torch.dtype]:
    """bfloat16 is slower on processors that lack it, so it is tried."""
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if device.type != "cpu":
        return device, torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported(
            False
        ) else torch.float32

    def seconds(dtype: torch.dtype) -> float:
        matrix = torch.ones(256, 256, dtype=dtype)
        return min(timeit.repeat(lambda: torch.nn.functional.linear(matrix, matrix), number=1, repeat=3))

    return device, torch.bfloat16 if 1.3 * seconds(torch.bfloat16) < seconds(torch.float32) else torch.float32


def load_model(kind: Any, name: str) -> Any:
    device, dtype = placement()
    return load(kind, name, use_safetensors=True, dtype=dtype).to(device).eval()


def quicken(blocks: Any, see: Callable[[Image], object]) -> None:
    """Where there is neither a GPU nor bfloat16."""
    if placement() == (torch.device("cpu"), torch.float32) and integers.available():
        integers.quantise(blocks, see)


def pixel_values(bgr: Array, processor: Any) -> torch.Tensor:
    """Pictures (n, height, width, 3), normalised as the model's processor would, without its resizing."""
    mean, spread = (
        255 * torch.tensor(each)[:, None, None] for each in (processor.image_mean, processor.image_std)
    )
    rgb = torch.from_numpy(bgr).permute(0, 3, 1, 2)[:, [2, 1, 0]].contiguous().float()
    return rgb.sub_(mean).div_(spread).to(*placement())


def unit_vectors(output: Any) -> Array:
    """Models return their embeddings bare, or in a record."""
    vectors = getattr(output, "pooler_output", output).float().cpu().numpy()
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
