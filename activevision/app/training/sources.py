"""Training material from meshes, built-in objects, green-screen cutouts and the user's own pictures."""

import json
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from activevision.app.training.staged_rooms import stage
from activevision.recognition.training.cutouts import Batch, Cutout, Purpose
from activevision.recognition.training.green_screen import Captures
from activevision.sim import studio
from activevision.sim.mesh import Model
from activevision.sim.mesh_files import LARGEST_M, Up, load_model
from activevision.sim.objects import materials
from activevision.sim.objects.catalogue import make
from activevision.sim.stock import Stock
from activevision.vision.pictures import read_reduced

POSITIVES, DISTRACTORS, STAGED, OTHER_BACKGROUNDS = 80, 120, 32, 7


def indoor_photos(data: Path, group: str) -> list[Path]:
    folder = data / "photos" / "indoors"
    images = json.loads((folder / "annotations.json").read_bytes())["images"]
    return [folder / each["file_name"] for each in images if each["group"] == group]


@cache
def _mesh(path: Path, up: Up | None, length_m: float | None) -> Model:
    model = load_model(path, up, length_m, LARGEST_M)
    return model if studio.stands(model) else studio.laid_along_x(model)


@dataclass(frozen=True)
class Sources:
    """The `Supply` of the `train` command."""

    stock: Stock
    kinds: tuple[str, ...] = ()  # built-in objects
    meshes: tuple[Path, ...] = ()
    captures: Captures | None = None
    backgrounds: tuple[Path, ...] = ()
    up: Up | None = None
    length_m: float | None = None

    @cached_property
    def _samples(self) -> list[tuple[float, bool]]:
        """Size and stance, once for each source."""
        rng = np.random.default_rng(0)
        models = [make(kind, rng) for kind in self.kinds for _ in range(9)]
        models += [_mesh(path, self.up, self.length_m) for path in self.meshes]
        samples = [(float(model.size_m.max()), studio.stands(model)) for model in models]
        return samples + ([(self.captures.size_m, self.captures.upright)] if self.captures else [])

    @property
    def size_m(self) -> float:
        return self.length_m or float(np.median([size_m for size_m, _ in self._samples]))

    @property
    def upright(self) -> bool:
        return bool(np.mean([upright for _, upright in self._samples]) > 0.5)

    def batch(self, rng: Generator, purpose: Purpose) -> Batch:
        stock = replace(self.stock, split="tuning" if purpose == "held-out" else "training")
        if purpose == "dictionary":  # pixels of it are stored, and those of a data folder are not ours
            stock = replace(stock, folder=None)
        positives = [self._positive(stock, rng) for _ in range(POSITIVES)]
        clutter = [stock.clutter(rng, look_alike=rng.random() < 0.75)[1] for _ in range(DISTRACTORS)]
        distractors = [Cutout(*studio.shoot(model, studio.stands(model), rng)) for model in clutter]
        if purpose == "dictionary":
            return Batch(
                positives, distractors, [materials.surface(rng).bgr for _ in range(OTHER_BACKGROUNDS)]
            )
        count = 0 if not (self.kinds or self.meshes) else STAGED // 8 if purpose == "held-out" else STAGED
        empty, staged = stage(stock, [self._model(stock, rng) for _ in range(count)], self.upright, rng)
        surfaces = [
            stock.surface(rng, "").bgr if i % 3 else materials.surface(rng).bgr
            for i in range(OTHER_BACKGROUNDS)
        ]
        chosen = rng.permutation(len(self.backgrounds))[: 2 * OTHER_BACKGROUNDS]
        photos = [read_reduced(self.backgrounds[i], 1000)[0] for i in chosen]
        return Batch(positives, distractors, empty + surfaces + photos, staged, photos)

    def _positive(self, stock: Stock, rng: Generator) -> Cutout:
        if self.captures and (not (self.kinds or self.meshes) or rng.random() < 0.5):
            return self.captures.cutouts[rng.integers(len(self.captures.cutouts))]
        return Cutout(*studio.shoot(self._model(stock, rng), self.upright, rng))

    def _model(self, stock: Stock, rng: Generator) -> Model:
        if self.meshes and (not self.kinds or rng.random() < 0.5):
            return studio.varied(
                _mesh(self.meshes[rng.integers(len(self.meshes))], self.up, self.length_m), rng
            )
        kind = str(rng.choice(self.kinds))
        if kind == "hammer" and stock.hammers() and rng.random() < 0.35:
            return studio.varied(stock.hammer(rng), rng)
        return make(kind, rng).transformed(np.diag(np.exp(rng.normal(0, [0, 0.1, 0.1]))))
