"""What rooms are furnished from: the built-in objects and, if given, a folder of meshes and textures."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from numpy.random import Generator

from activevision.errors import InputError
from activevision.sim.mesh import Material, Model
from activevision.sim.mesh_files import load_model
from activevision.sim.objects import materials
from activevision.sim.objects.catalogue import HOUSEHOLD, TOOLS, make
from activevision.vision.pictures import read_picture

# Never trained or tuned on.
TEST_HAMMERS = (
    "hammer_claw_ycb",
    "hammer_claw_tellmann",
    "hammer_claw_6lucius",
    "hammer_claw_dextool",
    "hammer_mallet_gso",
)
# Never trained on; they calibrate probabilities and settle thresholds.
TUNING_HAMMERS = ("hammer_claw_mostafa", "hammer_club_fischer")
LOOK_ALIKES = {
    "brush",
    "spatula",
    "screwdriver",
    "wrench",
    "drill",
    "cutlery",
    "clamp",
    "scissors",
    "can_opener",
    "magnifier",
}
Split = Literal["training", "tuning", "test"]
T = TypeVar("T")

_model = cache(load_model)


@cache
def _texture(path: Path) -> Material:
    return Material(read_picture(path), gloss=0.05)


@cache
def _index(folder: Path) -> list[tuple[str, str]]:
    """The name and category of each mesh."""
    path = folder / "objects" / "index.csv"
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [(row["name"], row["category"]) for row in csv.DictReader(file)]
    except (OSError, KeyError, UnicodeError) as error:
        raise InputError(
            f"cannot read {path}; --data needs that file, with columns name and category"
        ) from error


@dataclass(frozen=True)
class Stock:
    """`folder` has objects/index.csv, objects/NAME.glb (metres, z up) and textures/*.jpg."""

    folder: Path | None = None
    split: Split = "test"
    without: frozenset[str] = frozenset()  # kinds never used as clutter, besides hammers

    def _meshes(self) -> list[tuple[str, str]]:
        rows = _index(self.folder) if self.folder else []
        usable = [row for row in rows if row[1] not in ("hammer", "furniture", *self.without)]
        return self._seen(usable)

    def _seen(self, items: list[T]) -> list[T]:
        """Training sees two thirds, so that tests hold look-alikes and surfaces that it has never met."""
        return [item for i, item in enumerate(items) if self.split != "training" or i % 3]

    def mesh(self, name: str) -> Model:
        assert self.folder
        return _model(self.folder / "objects" / f"{name}.glb", "z")

    def hammers(self) -> list[Model]:
        """The folder's hammers of this split."""
        names = [name for name, kind in _index(self.folder) if kind == "hammer"] if self.folder else []
        splits = dict.fromkeys(TEST_HAMMERS, "test") | dict.fromkeys(TUNING_HAMMERS, "tuning")
        return [self.mesh(name) for name in names if splits.get(name, "training") == self.split]

    def hammer(self, rng: Generator) -> Model:
        if not self.folder:
            return make("hammer", rng)
        if not (models := self.hammers()):
            raise InputError(
                f"{self.folder} has no {self.split} hammers; leave out --data to use built-in ones"
            )
        return models[rng.integers(len(models))]

    def of_kind(self, rng: Generator, kind: str) -> Model | None:
        names = [name for name, each in self._meshes() if each == kind]
        return self.mesh(str(rng.choice(names))) if names else None

    def clutter(self, rng: Generator, look_alike: bool) -> tuple[str, Model]:
        rows = [row for row in self._meshes() if (row[1] in LOOK_ALIKES) == look_alike]
        if rows and rng.random() < (0.35 if self.split == "training" else 0.75):
            name, kind = rows[rng.integers(len(rows))]
            return kind, self.mesh(name)
        kind = str(
            rng.choice([kind for kind in (TOOLS if look_alike else HOUSEHOLD) if kind not in self.without])
        )
        return kind, make(kind, rng)

    def furniture(self, rng: Generator) -> Model | None:
        names = [name for name, kind in _index(self.folder) if kind == "furniture"] if self.folder else []
        return self.mesh(str(rng.choice(names))) if names else None

    def surface(self, rng: Generator, *prefixes: str) -> Material:
        """A texture whose file name starts with one of `prefixes`, or a generated one."""
        paths = sorted(self.folder.glob("textures/*.jpg")) if self.folder else []
        paths = [path for path in self._seen(paths) if path.name.startswith(prefixes)]
        return _texture(paths[rng.integers(len(paths))]) if paths else materials.surface(rng)
