"""Training material from meshes, built-in objects, green-screen cutouts and the user's own pictures."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from activevision.arrays import Image
from activevision.geometry.frames import Mount
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.recognition.training.cutouts import Batch, Cutout, Purpose
from activevision.recognition.training.green_screen import Captures
from activevision.sim import studio
from activevision.sim.mesh import Model
from activevision.sim.mesh_files import Up, load_model
from activevision.sim.objects import materials
from activevision.sim.objects.catalogue import make
from activevision.sim.render.renderer import Renderer
from activevision.sim.stock import Stock
from activevision.sim.workshop import EYE_M, REGION, workshop
from activevision.vision.pictures import read_picture, shrunk

POSITIVES, DISTRACTORS, ROOM_VIEWS, OTHER_BACKGROUNDS = 90, 130, 8, 7


@cache
def _mesh(path: Path, up: Up, length_m: float | None) -> Model:
    model = load_model(path, up, length_m)
    return model if studio.stands(model) else studio.laid_along_x(model)


@dataclass(frozen=True)
class Sources:
    """The `Supply` of the `train` command."""

    stock: Stock
    kinds: tuple[str, ...] = ()  # built-in objects
    meshes: tuple[Path, ...] = ()
    captures: Captures | None = None
    backgrounds: tuple[Path, ...] = ()
    up: Up = "z"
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
        return Batch(positives, distractors, self._backgrounds(stock, rng))

    def _positive(self, stock: Stock, rng: Generator) -> Cutout:
        shares = np.array([bool(self.kinds), bool(self.meshes), bool(self.captures)], float)
        source = rng.choice(3, p=shares / shares.sum())
        if self.captures and source == 2:
            return self.captures.cutouts[rng.integers(len(self.captures.cutouts))]
        if source == 1:
            model = studio.varied(
                _mesh(self.meshes[rng.integers(len(self.meshes))], self.up, self.length_m), rng
            )
        elif (kind := str(rng.choice(self.kinds))) == "hammer" and stock.folder and rng.random() < 0.35:
            model = studio.varied(stock.hammer(rng), rng)
        else:
            model = make(kind, rng).transformed(np.diag(np.exp(rng.normal(0, [0, 0.08, 0.08]))))
        return Cutout(*studio.shoot(model, self.upright, rng))

    def _backgrounds(self, stock: Stock, rng: Generator) -> list[Image]:
        renderer, pictures = Renderer(workshop(rng, stock, [])), []
        for _ in range(ROOM_VIEWS):
            lens = Lens(640, 480, math.radians(rng.uniform(14, 50)))
            pictures.append(
                renderer.picture(
                    View.of(lens, Mount(EYE_M), rng.uniform(*REGION.pan_rad), rng.uniform(*REGION.tilt_rad))
                )
            )
        pictures += [
            stock.surface(rng, "").bgr if i % 2 else materials.surface(rng).bgr
            for i in range(OTHER_BACKGROUNDS)
        ]
        chosen = rng.permutation(len(self.backgrounds))[: 2 * OTHER_BACKGROUNDS]
        return pictures + [shrunk(read_picture(self.backgrounds[i]), 1000) for i in chosen]
