"""`activevision train`."""

import dataclasses
import hashlib
import importlib.util
import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2

from activevision.app.output.own_files import refuse_existing, refuse_foreign
from activevision.app.output.plots import KIND as PLOT
from activevision.app.output.terminal import progress_console, step_progress
from activevision.app.recognisers import INSTALL
from activevision.app.targets import SHIPPED, canonical, changing_targets, file_stem, trained_path
from activevision.app.training.learning_curve import learning_curve
from activevision.app.training.sources import Sources, indoor_photos
from activevision.app.training.workers import open_workers
from activevision.arrays import Image
from activevision.errors import InputError
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.training.green_screen import cut_out
from activevision.recognition.training.trainer import Trainer
from activevision.sim.mesh_files import MESH_SUFFIXES, Up
from activevision.sim.stock import Stock
from activevision.storage import home
from activevision.vision.pictures import PICTURE_SUFFIXES, files_in, read_picture

BUILT_IN = "builtin:"
VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v")
FRAMES_A_VIDEO = 120
CLOSE_UP_BYTES = 1_000  # more for each example, if the verifier's crops are kept
BYTES_AN_EXAMPLE = {False: 6_500, True: 12_000}  # without and with the network's crops


def gather_sources(
    name: str,
    sources: list[str],
    backgrounds: list[Path],
    data: Path | None,
    up: Up | None,
    length_m: float | None,
) -> Sources:
    kinds = tuple(source.removeprefix(BUILT_IN) for source in sources if source.startswith(BUILT_IN))
    meshes: list[Path] = []
    captures: list[Path] = []
    for source in (Path(source).resolve() for source in sources if not source.startswith(BUILT_IN)):
        files = files_in([source], MESH_SUFFIXES + PICTURE_SUFFIXES + VIDEO_SUFFIXES)
        found = [file for file in files if file.suffix.lower() in MESH_SUFFIXES]
        meshes += found
        captures += [] if found else files  # pictures beside meshes are their textures
    rooms = files_in([path.resolve() for path in backgrounds], PICTURE_SUFFIXES)
    if data:
        data = data.resolve()
        # The `hacksburg` pictures show the workshop whose panoramas are kept for testing.
        rooms += [
            path for path in sorted(data.glob("photos/backgrounds/images/*")) if "hacksburg" not in path.name
        ]
        rooms += indoor_photos(data, "training") if (data / "photos" / "indoors").is_dir() else []
    # The class must not turn up among its own negatives, whatever the user calls it: "red mugs" bars "mug".
    stock = Stock(
        data,
        without=frozenset(
            {*kinds, *(w for word in canonical(name).split() for w in (word, word.removesuffix("s")))}
        ),
    )
    supply = Sources(stock, kinds, tuple(meshes), None, tuple(rooms), up, length_m)
    if captures:
        cut = cut_out(itertools.chain.from_iterable(map(_pictures, captures)))
        progress_console.print(
            f"Cut the object out of {len(cut.cutouts)} captures;"
            f" skipped {cut.skipped} without the marker or a whole object."
        )
        supply = dataclasses.replace(supply, captures=cut)
    return supply


def _pictures(path: Path) -> Iterator[Image]:
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        yield read_picture(path)
        return
    video = cv2.VideoCapture(str(path))
    if not video.isOpened():
        raise InputError(f"cannot read {path} as a video; save it again as MP4")
    step, index = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)) // FRAMES_A_VIDEO, 1), 0
    while video.grab():
        if index % step == 0:
            yield video.retrieve()[1]
        index += 1


def fingerprint(supply: Sources, *settings: object) -> str:
    """The same command on the same files finds its earlier work; any change starts anew."""
    files = [
        (path, path.stat().st_size, path.stat().st_mtime_ns) for path in (*supply.meshes, *supply.backgrounds)
    ]
    described = (
        settings,
        files,
        supply.kinds,
        supply.up,
        supply.length_m,
        supply.stock.folder,
        sorted(supply.stock.without),
    )
    digest = hashlib.sha256(repr(described).encode())
    for cutout in supply.captures.cutouts if supply.captures else ():
        digest.update(cutout.bgra.tobytes())
    return digest.hexdigest()[:16]


def run(
    name: str,
    supply: Sources,
    *,
    examples: int,
    seed: int,
    network: bool,
    tune_verifier: bool,
    cascade: Path | None,
    cluster: str | None,
    work: Path | None,
    out: Path | None,
    plot: Path | None,
    replace: bool,
) -> int:
    if network and not importlib.util.find_spec("torch"):
        raise InputError('--network needs PyTorch; in the project\'s folder, run pip install ".[network]"')
    if tune_verifier and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise InputError(f"--tune-verifier needs an extra; {INSTALL}")
    if cascade and plot:
        raise InputError("--plot is of the cascade's training; leave it out with --cascade")
    kept = BoostedModel.load(cascade) if cascade else None
    destination = out or trained_path(name)
    refuse_existing(destination, replace)
    if plot:
        refuse_foreign(plot, PLOT, "--plot")
    folder = (
        work or home() / "training"
    ).resolve() / f"{file_stem(name)}-{fingerprint(supply, examples, seed, network, tune_verifier, cascade)}"
    resuming, needed = (
        folder.exists(),
        examples * (BYTES_AN_EXAMPLE[network] + CLOSE_UP_BYTES * tune_verifier),
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not resuming and shutil.disk_usage(folder.parent).free < needed:
        raise InputError(
            f"training needs {needed / 1e9:.1f} GB in {folder.parent};"
            f" lower --examples, or give another --work"
        )
    folder.mkdir(exist_ok=True)
    stance = "standing" if supply.upright else "lying"
    progress_console.print(
        f"{'Resuming' if resuming else 'Training'} {name!r}, {supply.size_m:.2f} m long and {stance}."
        f" If interrupted, the same command resumes."
    )
    with open_workers(cluster, folder) as executor, step_progress() as progress:
        trainer = Trainer(supply, examples, seed, folder, executor, progress, network)
        start = None if tune_verifier else BoostedModel.load(SHIPPED / "hammer.npz").verifier
        model = trainer.with_verifier(kept or trainer.train(), start)
        with changing_targets():
            refuse_existing(destination, replace)  # one may have come meanwhile; the work stays, to resume
            model.save(destination)
        points = learning_curve(trainer, plot) if plot else []
    shutil.rmtree(folder)
    for point in points:
        print(f"{point.examples:>12,} examples: average precision {point.average_precision:.3f}")
    print(f"Saved {destination}." + ("" if out else f" Use it with --target {canonical(name)!r}."))
    return 0
