"""Crops and phrases as unit vectors."""

import inspect
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
import transformers

from activevision.arrays import Array, Image
from activevision.recognition.neural import hub

MARGIN, BATCH = 0.065, 16


def square_crops(bgr: Image, boxes_px: Array, side_px: int) -> Array:
    """Each box with a thin margin, undistorted, on a plain ground. A neighbour would win votes."""
    crops = np.empty((len(boxes_px), side_px, side_px, 3), np.uint8)
    for crop, box in zip(crops, boxes_px, strict=True):
        margin_px = MARGIN * (box[2:] - box[:2]).max()
        x0, y0 = np.clip(box[:2] - margin_px, 0, np.array(bgr.shape[1::-1]) - 1).astype(int)
        x1, y1 = np.maximum(box[2:] + margin_px, (x0 + 1, y0 + 1)).astype(int)
        part = bgr[y0:y1, x0:x1]
        down, across = max(part.shape[:2]) - np.array(part.shape[:2])
        square = cv2.copyMakeBorder(
            part,
            down // 2,
            down - down // 2,
            across // 2,
            across - across // 2,
            cv2.BORDER_CONSTANT,
            value=cv2.mean(part),
        )
        crop[:] = cv2.resize(
            square,
            (side_px, side_px),
            interpolation=cv2.INTER_AREA if len(square) > side_px else cv2.INTER_CUBIC,
        )
    return crops


class Encoder:
    """An image-text model such as SigLIP or CLIP, or an image model such as DINOv2."""

    def __init__(self, name: str) -> None:
        self.name, self._model = name, hub.load_model(transformers.AutoModel, name)
        self._processor = hub.load(transformers.AutoImageProcessor, name)
        self.reads = hasattr(self._model, "get_text_features")
        self._see = self._model.get_image_features if self.reads else self._model.forward
        resizes = "interpolate_pos_encoding" in inspect.signature(self._see).parameters
        self._options = {"interpolate_pos_encoding": True} if resizes else {}
        config = getattr(self._model.config, "vision_config", self._model.config)
        self._patch_px = getattr(config, "patch_size", 1)
        self._fixed_px = None if resizes or not self.reads else getattr(config, "image_size", 224)
        if blocks := getattr(getattr(self._model, "vision_model", self._model), "encoder", None):
            hub.quicken(blocks, lambda bgr: self.crops(bgr, np.array([[30.0, 60, 200, 170]]), 160))

    @property
    def sharpness(self) -> float:
        """From cosines to logits."""
        return float(self._model.logit_scale.detach().exp())

    def crops(self, bgr: Image, boxes_px: Array, side_px: int) -> Array:
        """Small crops are quicker, where the model takes them."""
        side_px = self._fixed_px or round(side_px / self._patch_px) * self._patch_px
        return self.pictures(square_crops(bgr, boxes_px, side_px))

    @torch.inference_mode()
    def pictures(self, crops: Array) -> Array:
        batches = (
            hub.pixel_values(crops[at : at + BATCH], self._processor) for at in range(0, len(crops), BATCH)
        )
        return np.vstack(
            [hub.unit_vectors(self._see(pixel_values=batch, **self._options)) for batch in batches]
        )

    @torch.inference_mode()
    def phrases(self, phrases: Sequence[str]) -> Array:
        texts = [f"a photo of a {phrase}." for phrase in phrases]
        tokens = _tokenizer(self.name)(texts, padding="max_length", truncation=True, return_tensors="pt")
        return hub.unit_vectors(self._model.get_text_features(**tokens.to(hub.placement()[0])))


@cache
def _tokenizer(name: str) -> transformers.PreTrainedTokenizerBase:
    return hub.load(transformers.AutoTokenizer, name)


load_encoder = cache(Encoder)
