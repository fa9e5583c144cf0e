"""`activevision teach`."""

import math
from pathlib import Path

import numpy as np

from activevision.app.output.own_files import refuse_foreign, write_own
from activevision.app.output.terminal import progress_console
from activevision.app.rigs.choice import Rig
from activevision.app.rigs.runner import on_rig
from activevision.app.targets import canonical, changing_targets, stored_path
from activevision.app.training.exemplars import from_model, from_views, shown_views
from activevision.arrays import Image
from activevision.errors import InputError
from activevision.recognition.exemplar.model import MOST_VIEWS, Exemplar, ObjectView
from activevision.recognition.exemplar.photos import PHOTO_PX, SLANTS_RAD, photo_view
from activevision.sim.mesh_files import LARGEST_M, MESH_SUFFIXES, Up, load_model
from activevision.vision.pictures import PICTURE_SUFFIXES, files_in, jpeg, read_reduced, shrunk

MOST_PHOTOS = MOST_VIEWS // (len(SLANTS_RAD) + 1)
SUFFIXES = MESH_SUFFIXES + PICTURE_SUFFIXES
KIND = "cut-outs"
TILE_PX, TILES_A_ROW = 200, 8


def _from_files(
    sources: list[Path], up: Up | None, length_m: float | None
) -> tuple[Exemplar, list[ObjectView]]:
    files = files_in(sources, SUFFIXES)
    # Pictures beside a mesh are its textures.
    if meshes := [file for file in files if file.suffix.lower() in MESH_SUFFIXES]:
        if len(meshes) > 1:
            raise InputError(
                f"that is {len(meshes)} meshes; name one, or use `activevision train` for a class"
            )
        exemplar = from_model(load_model(meshes[0], up, length_m, LARGEST_M))
        return exemplar, list(exemplar.views)
    if len(files) > MOST_PHOTOS:
        raise InputError(f"that is {len(files)} photos; choose at most {MOST_PHOTOS}, from different sides")
    views = [photo_view(read_reduced(file, PHOTO_PX)[0]) for file in files]
    return from_views(views, length_m), views


def _sheet(views: list[ObjectView]) -> Image:
    columns = min(len(views), TILES_A_ROW)
    sheet = np.full((math.ceil(len(views) / columns) * TILE_PX, columns * TILE_PX, 3), 128, np.uint8)
    for index, view in enumerate(views):
        tile = shrunk(np.where(view.mask[..., None], view.bgr, np.uint8(128)), TILE_PX - 8)
        row, column = divmod(index, columns)
        sheet[row * TILE_PX + 4 :, column * TILE_PX + 4 :][: tile.shape[0], : tile.shape[1]] = tile
    return sheet


def _refuse_taken(name: str, allowed: bool) -> None:
    if stored_path(name, "taught").exists() and not allowed:
        raise InputError(
            f"{canonical(name)!r} has been taught already; pass --add for more views, or --replace"
        )


def run(
    name: str,
    sources: list[Path],
    rig: Rig | None,
    *,
    views: int,
    up: Up | None,
    length_m: float | None,
    add: bool,
    replace: bool,
    out: Path | None,
) -> int:
    path = stored_path(name, "taught")
    if bool(sources) == bool(rig):
        raise InputError("give photos or a mesh, or --rig to show the object to a camera, but not both")
    _refuse_taken(name, add or replace)
    if add and path.exists():
        Exemplar.load(path)  # if it is damaged, say so before the object is shown
    if out:
        refuse_foreign(out, KIND, "--out")
        if out.exists() and any(out.samefile(file) for file in files_in(sources, SUFFIXES)):
            raise InputError(f"{out} is one of the sources; give another --out")
    if rig:
        progress_console.print(f"Hold the object in the middle of the view of {rig.description}.")
        shown = on_rig(rig, lambda system, _: shown_views(system, views, length_m, progress_console.print))
        exemplar = from_views(shown, length_m)
    else:
        exemplar, shown = _from_files(sources, up, length_m)
    if out:
        write_own(out, KIND, jpeg(_sheet(shown)))
    with changing_targets():
        _refuse_taken(name, add or replace)  # another command may have taught it meanwhile
        if add and path.exists():
            earlier = Exemplar.load(path)
            size_m = length_m or float(np.fmax(earlier.size_m, exemplar.size_m))
            exemplar = Exemplar([*earlier.views, *exemplar.views], size_m)
        exemplar.save(path)
    size = (
        f"{exemplar.size_m:.2f} m long"
        if math.isfinite(exemplar.size_m)
        else "of unknown size (--length-m helps a search)"
    )
    print(
        f"Taught {canonical(name)!r} from {len(shown)} view{'s' * (len(shown) > 1)}, {size}."
        f" Use it with --target {canonical(name)!r}."
    )
    return 0
