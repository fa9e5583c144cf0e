"""Boxes that may hold what a phrase names, from a zero-shot detector."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import cv2
import numpy as np
import PIL.Image
import torch
import transformers
from scipy.special import logit

from activevision.arrays import Array, Image
from activevision.recognition.detection import Detection
from activevision.recognition.neural import hub
from activevision.vision.pictures import once_a_picture

MOST, BLANK_CONTRAST = 12, 4.0


@dataclass(frozen=True, eq=False)
class Proposals:
    boxes_px: Array  # (n, 4)
    logits: Array

    @property
    def centres_px(self) -> Array:
        return (self.boxes_px[:, :2] + self.boxes_px[:, 2:]) / 2

    @property
    def sides_px(self) -> Array:
        return self.boxes_px[:, 2:] - self.boxes_px[:, :2]

    @property
    def sizes_px(self) -> Array:
        """A thing may lie along its box's diagonal."""
        return np.maximum(self.sides_px.max(1), 0.85 * np.hypot(*self.sides_px.T))


def distinct(proposals: Proposals, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
    """The best of these lengths, without repeats. Their log-odds are the model's raw logits."""
    sizes_px, centres_px, (low_px, high_px) = (
        proposals.sizes_px,
        proposals.centres_px,
        lengths_px or (0, np.inf),
    )
    fits = (sizes_px >= low_px) & (sizes_px <= high_px) & (proposals.sides_px.min(1) >= 2)
    rectangles = np.hstack([proposals.boxes_px[:, :2], proposals.sides_px]).tolist()
    return [
        Detection(float(proposals.logits[i]), proposals.boxes_px[i], centres_px[i], float(sizes_px[i]))
        for i in cv2.dnn.NMSBoxes(rectangles, np.where(fits, proposals.logits + 50, 0).tolist(), 1, 0.4)[
            :MOST
        ]
    ]


class Proposer(Protocol):
    def __call__(self, bgr: Image, phrase: str, patches: int, kept: int) -> Proposals:
        """The picture may be cut into about `patches`, of which `kept` at most are looked at."""


class AnyDetector:
    """Through transformers' own processor, so that it serves for every model."""

    def __init__(self, model: Any, processor: Any) -> None:
        self._model, self._processor = model, processor

    @torch.inference_mode()
    def __call__(self, bgr: Image, phrase: str, patches: int = 0, kept: int = 0) -> Proposals:
        inputs = self._processor(
            images=PIL.Image.fromarray(bgr[..., ::-1]),
            text=[[f"a {phrase}"]],
            return_tensors="pt",
            truncation=True,
        )
        outputs = self._model(**inputs.to(self._model.device).to(self._model.dtype))
        (found,) = self._processor.post_process_grounded_object_detection(
            outputs, threshold=1e-4, target_sizes=[bgr.shape[:2]]
        )
        return Proposals(
            found["boxes"].float().cpu().numpy(), logit(found["scores"].float().cpu().numpy().clip(0, 0.9999))
        )


class OwlVit:
    """Faster than stock: pictures keep their shape, blank patches are dropped, and text is read once."""

    def __init__(self, model: Any, processor: Any) -> None:
        self._model, self._processor = model, processor
        self._side_px = model.config.vision_config.patch_size
        self._query = cache(self._read)
        self._seen = once_a_picture(self._features)
        hub.quicken(model.owlvit.vision_model.encoder, lambda bgr: self._features(bgr, 81, 81))

    @torch.inference_mode()
    def _read(self, phrase: str) -> torch.Tensor:
        texts = [f"a photo of a {phrase}", f"a {phrase}"]
        tokens = self._processor.tokenizer(texts, padding="max_length", truncation=True, return_tensors="pt")
        vectors = hub.unit_vectors(self._model.owlvit.get_text_features(**tokens.to(hub.placement()[0])))
        return torch.from_numpy(vectors.mean(0)[None, None]).to(*hub.placement())

    @torch.inference_mode()
    def __call__(self, bgr: Image, phrase: str, patches: int, kept: int) -> Proposals:
        features, boxes_px = self._seen(bgr, patches, kept)
        logits = self._model.class_predictor(features, self._query(phrase))[0]
        return Proposals(boxes_px, logits[0, :, 0].float().cpu().numpy())

    def _features(self, bgr: Image, patches: int, kept: int) -> tuple[torch.Tensor, Array]:
        model, vision, (height, width) = self._model, self._model.owlvit.vision_model, bgr.shape[:2]
        rows = min(max(round(math.sqrt(patches * height / width)), 1), patches)
        columns = max(round(patches / rows), 1)
        size = (columns * self._side_px, rows * self._side_px)
        sized = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA if size[0] < width else cv2.INTER_CUBIC)
        chosen = torch.from_numpy(_telling(sized, rows, columns, kept))
        tokens = vision.embeddings(
            hub.pixel_values(sized[None], self._processor.image_processor), interpolate_pos_encoding=True
        )
        tokens = torch.cat([tokens[:, :1], tokens[:, 1:][:, chosen]], 1)
        tokens = vision.post_layernorm(vision.encoder(inputs_embeds=vision.pre_layernorm(tokens))[0])
        features = model.layer_norm(tokens[:, 1:] * tokens[:, :1])
        boxes = (
            (model.box_head(features)[0].float().cpu() + model.compute_box_bias(rows, columns)[chosen])
            .sigmoid()
            .numpy()
        )
        corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]).clip(0, 1)
        return features, corners * [width, height, width, height]


def _telling(bgr: Image, rows: int, columns: int, most: int) -> Array:
    """The patches that differ most in colour from their surroundings. Corners would miss smooth things."""
    if most >= rows * columns - rows:  # all were meant; the grid is rounded
        return np.arange(rows * columns)
    lab = cv2.cvtColor(
        cv2.resize(bgr, (8 * columns, 8 * rows), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2Lab
    )
    differences = cv2.GaussianBlur(lab, (0, 0), 1).astype(np.float32) - cv2.medianBlur(lab, 31)
    contrasts = np.sqrt(cv2.transform(differences**2, np.array([[1.0, 9, 9]])))
    contrasts = contrasts.reshape(rows, 8, columns, 8).mean((1, 3)).ravel()
    count = np.clip((contrasts > BLANK_CONTRAST).sum(), most // 4, most)
    return np.sort(np.argsort(-contrasts, kind="stable")[:count])


@cache
def load_proposer(name: str) -> Proposer:
    model = hub.load_model(transformers.AutoModelForZeroShotObjectDetection, name)
    kind = OwlVit if model.config.model_type == "owlvit" else AnyDetector
    return kind(model, hub.load(transformers.AutoProcessor, name))
