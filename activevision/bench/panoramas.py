"""Whole searches by a virtual camera inside real rooms."""

import json
import math
from pathlib import Path

from activevision.app.rigs.choice import find_rig
from activevision.app.rigs.runner import on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import SearchResult
from activevision.bench.settings import Figures, Settings, loaded
from activevision.geometry.frames import angle_between, direction
from activevision.geometry.region import Region
from activevision.runtime.system import System

Places = list[tuple[float, float, float]]  # pan, tilt and radius, in degrees

# Model-labelled before any search was run.
THINGS: dict[str, dict[str, Places]] = {
    "woodshop_near": {
        "exit sign": [(-107, 8, 2)],
        "blue bucket": [(-96, -13.5, 3), (-38, -22, 4)],
        "red toolbox": [(-149, 17, 8), (-64, 5, 3)],
        "fire extinguisher": [(-110.5, -5, 3)],
        "hand saw": [(119, -7, 14), (126, 10, 10), (140, 9, 10)],
    },
    "craft_room": {
        "desk lamp": [(-137, -4, 9)],
        "green crate": [(-125.5, -23, 6), (-86, -22, 4)],
        "first aid kit": [(14, -8, 3)],
        "backpack": [(-78, -22, 5), (-5, -3, 5)],
        "sewing machine": [(-145, -19, 9), (-177, -14, 5)],
    },
}
HAMMER_ROOMS = ("craft_room", "woodshop_near", "woodshop_mid")


def _hammers(folder: Path, room: str) -> Places:
    coco = json.loads((folder / "annotations.json").read_bytes())
    (image,) = (each for each in coco["images"] if each["file_name"] == f"{room}.jpg")
    return [
        (each["pan_deg"], each["tilt_deg"], max(each["bbox"][2:]) / 2 * 360 / image["width"])
        for each in coco["annotations"]
        if each["image_id"] == image["id"]
    ]


def _right(result: SearchResult, places: Places) -> bool:
    if not result.objects:
        return result.status == "absent" and not places
    ray = result.objects[0].hypothesis.sightings[0].ray
    return any(
        math.degrees(angle_between(ray, direction(math.radians(pan), math.radians(tilt)))) < radius
        for pan, tilt, radius in places
    )


def _search(settings: Settings, job: tuple[Path, dict[str, Places]]) -> Figures:
    path, sought = job
    recognisers = [loaded(name, settings.detector) for name in sought]

    async def behaviour(system: System, region: Region) -> list[SearchResult]:
        return await find_objects(system, Request(recognisers, region))

    figures: Figures = {}
    for (name, places), result in zip(sought.items(), on_rig(find_rig(str(path)), behaviour), strict=True):
        key = f"{path.stem}_{name.replace(' ', '_')}"
        figures |= {key: int(_right(result, places)), f"{key}_found": len(result.objects)}
    return figures | {f"{path.stem}_{'hammer' if 'hammer' in sought else 'things'}_moves": result.saccades}


def run(settings: Settings) -> Figures:
    """1 for each right answer. A room's five things share one search, of the whole sphere."""
    folder = settings.real_data / "photos" / "rooms"
    jobs = [(folder / f"{room}.jpg", things) for room, things in THINGS.items()]
    jobs += [(folder / f"{room}.jpg", {"hammer": _hammers(folder, room)}) for room in HAMMER_ROOMS]
    searches = settings.across_cores(_search, jobs, "Rooms")
    figures = {key: value for each in searches for key, value in each.items()}
    things = [f"{room}_{name.replace(' ', '_')}" for room, names in THINGS.items() for name in names]
    return {"things_found": sum(figures[key] or 0 for key in things), **figures}
