"""`activevision detect`."""

import json
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from activevision.app.output.drawing import GREEN, draw_box, draw_frame
from activevision.app.output.own_files import is_foreign, write_own
from activevision.app.output.results import percent
from activevision.app.output.terminal import progress_console
from activevision.app.recognisers import load_recogniser
from activevision.errors import InputError
from activevision.recognition.detection import Detection
from activevision.recognition.protocols import Recogniser
from activevision.vision.pictures import (
    MOST_PIXELS,
    PICTURE_SUFFIXES,
    files_in,
    jpeg,
    read_picture,
    read_reduced,
)

DETECTED_PX = 2000  # no built-in recogniser uses more
KIND = "marked copy"


def copy_paths(pictures: list[Path], out: Path) -> dict[Path, Path]:
    """Names that clash with no other copy, picture or file of the user's, whatever the letter case."""
    taken, copies = {str(path.resolve()).casefold() for path in pictures}, {}
    for path in pictures:
        copy, number = out / f"{path.stem}-detected.jpg", 1
        while str(copy.resolve()).casefold() in taken or is_foreign(copy, KIND):
            number += 1
            copy = out / f"{path.stem}-detected-{number}.jpg"
        taken.add(str(copy.resolve()).casefold())
        copies[path] = copy
    return copies


def _detections(
    recogniser: Recogniser, paths: list[Path], own: bool
) -> Generator[tuple[Path, Future[list[Detection]]], None, None]:
    """Two at a time fill the cores better. A user's `own` recogniser gets whole pictures, one by one."""

    def one(path: Path) -> list[Detection]:
        bgr, scale = read_reduced(path, MOST_PIXELS if own else DETECTED_PX)
        return [detection.scaled(scale) for detection in recogniser.detect(bgr)]

    pool = ThreadPoolExecutor(1 if own or "neural" in recogniser.name else 2)
    try:
        yield from [(path, pool.submit(one, path)) for path in paths]
    finally:
        pool.shutdown(cancel_futures=True)


def _line(path: Path, name: str, detections: list[Detection], json_output: bool) -> str:
    if json_output:
        objects = [
            {"probability": min(round(d.probability, 6), 0.999999), "box": d.box_px.round(1).tolist()}
            for d in detections
        ]
        return json.dumps({"image": str(path), "objects": objects})
    words = [
        f"{name} at {d.box_px.round().astype(int).tolist()} ({percent(d.probability)})" for d in detections
    ]
    return f"{path}: {', '.join(words) or f'no {name}'}"


def _save_marked(path: Path, detections: list[Detection], copy: Path) -> None:
    bgr = read_picture(path)
    for detection in reversed(detections):
        draw_box(bgr, detection.box_px, GREEN, percent(detection.probability))
        draw_frame(bgr, detection.frame_px)
    write_own(copy, KIND, jpeg(bgr))


def run(
    target: str, paths: list[Path], detector: str, min_probability: float, json_output: bool, out: Path | None
) -> int:
    """A picture that cannot be read is reported, and the rest are still done."""
    pictures, recogniser = files_in(paths, PICTURE_SUFFIXES), load_recogniser(target, detector)
    copies, found, unread = copy_paths(pictures, out) if out else {}, False, False
    with closing(_detections(recogniser, pictures, ":" in detector)) as results:
        for path, result in results:
            try:
                detections = [d for d in result.result() if d.probability >= min_probability]
            except InputError as error:
                progress_console.print(f"activevision: {error}")
                unread = True
                continue
            found |= bool(detections)
            print(_line(path, recogniser.target.name, detections, json_output), flush=True)
            if out:
                _save_marked(path, detections, copies[path])
    return 2 if unread else 0 if found else 1
