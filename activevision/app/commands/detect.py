"""`activevision detect`."""

import json
from pathlib import Path

from activevision.app.drawing import GREEN, draw_box, draw_frame
from activevision.app.recognisers import load_recogniser
from activevision.app.results import percent
from activevision.app.terminal import progress_console
from activevision.errors import InputError
from activevision.storage import replacing
from activevision.vision.pictures import (
    MOST_PIXELS,
    PICTURE_SUFFIXES,
    files_in,
    jpeg,
    read_picture,
    read_reduced,
)

DETECTED_PX = 2000  # no built-in recogniser uses more


def copy_paths(pictures: list[Path], out: Path) -> dict[Path, Path]:
    """Names that clash neither with each other nor with any of the pictures, whatever the letter case."""
    taken, copies = {str(path.resolve()).casefold() for path in pictures}, {}
    for path in pictures:
        copy, number = out / f"{path.stem}-detected.jpg", 1
        while str(copy.resolve()).casefold() in taken:
            number += 1
            copy = out / f"{path.stem}-detected-{number}.jpg"
        taken.add(str(copy.resolve()).casefold())
        copies[path] = copy
    return copies


def run(
    target: str, paths: list[Path], detector: str, min_probability: float, json_output: bool, out: Path | None
) -> int:
    """A picture that cannot be read is reported, and the rest are still done."""
    recogniser, pictures = load_recogniser(target, detector), files_in(paths, PICTURE_SUFFIXES)
    copies, found, unread = copy_paths(pictures, out) if out else {}, False, False
    for path in pictures:
        try:
            bgr, scale = read_reduced(path, MOST_PIXELS if ":" in detector else DETECTED_PX)
        except InputError as error:
            progress_console.print(f"activevision: {error}")
            unread = True
            continue
        detections = [d.scaled(scale) for d in recogniser.detect(bgr) if d.probability >= min_probability]
        found |= bool(detections)
        if json_output:
            objects = [
                {"probability": min(round(d.probability, 6), 0.999999), "box": d.box_px.round(1).tolist()}
                for d in detections
            ]
            print(json.dumps({"image": str(path), "objects": objects}), flush=True)
        else:
            words = [
                f"{recogniser.target.name} at {d.box_px.round().astype(int).tolist()}"
                f" ({percent(d.probability)})"
                for d in detections
            ]
            print(f"{path}: {', '.join(words) or f'no {recogniser.target.name}'}", flush=True)
        if out:
            bgr = read_picture(path) if scale > 1 else bgr
            for detection in reversed(detections):
                draw_box(bgr, detection.box_px, GREEN, percent(detection.probability))
                draw_frame(bgr, detection.frame_px)
            with replacing(copies[path]) as file:
                file.write(jpeg(bgr))
    return 2 if unread else 0 if found else 1
