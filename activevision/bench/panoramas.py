"""Whole searches by a virtual camera inside real rooms."""

import json
import math
from pathlib import Path

from activevision.app.recognisers import neural_wanted
from activevision.app.rigs.choice import find_rig
from activevision.app.rigs.runner import on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import SearchResult
from activevision.bench.answers import Answered, rates
from activevision.bench.settings import Figures, Settings, loaded
from activevision.geometry.frames import angle_between, direction
from activevision.geometry.region import Region
from activevision.memory.things import Verdict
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
HAMMER_ROOMS = ("craft_room", "woodshop_near", "woodshop_mid", "woodshop_far", "metalshop")


def _hammers(folder: Path, room: str) -> Places:
    coco = json.loads((folder / "annotations.json").read_bytes())
    (image,) = (each for each in coco["images"] if each["file_name"] == f"{room}.jpg")
    return [
        (each["pan_deg"], each["tilt_deg"], max(each["bbox"][2:]) / 2 * 360 / image["width"])
        for each in coco["annotations"]
        if each["image_id"] == image["id"]
    ]


def _on(verdict: Verdict, places: Places) -> bool:
    ray = verdict.hypothesis.sightings[0].ray
    return any(
        math.degrees(angle_between(ray, direction(math.radians(pan), math.radians(tilt)))) < radius
        for pan, tilt, radius in places
    )


def _search(settings: Settings, job: tuple[Path, dict[str, Places]]) -> tuple[dict[str, Answered], Figures]:
    path, sought = job
    recognisers = [loaded(name, settings.detector) for name in sought]

    async def behaviour(system: System, region: Region) -> list[SearchResult]:
        return await find_objects(system, Request(recognisers, region))

    answers, figures = {}, Figures()
    for (name, places), result in zip(sought.items(), on_rig(find_rig(str(path)), behaviour), strict=True):
        key = f"{path.stem}_{name.replace(' ', '_')}"
        answers[key] = Answered(result.status, bool(places), [_on(each, places) for each in result.objects])
        figures |= {key: int(answers[key].right), f"{key}_wrong": int(answers[key].wrong)}
        figures[f"{key}_doubtful"] = len(result.doubtful)
        if result.status == "unsure":
            ranks = (rank for rank, each in enumerate(result.doubtful, 1) if _on(each, places))
            figures[f"{key}_rank"] = next(ranks, None)
    return answers, figures | {
        f"{path.stem}_{'hammer' if 'hammer' in sought else 'things'}_moves": result.saccades
    }


def run(settings: Settings) -> Figures:
    """1 for each right answer. A room's five things share one search, of the whole sphere.

    They need the extra, so they are left out without it, and with a detector that knows only hammers.
    """
    folder = settings.real_data / "photos" / "rooms"
    words = settings.detector == "neural" or (settings.detector == "auto" and neural_wanted())
    jobs = [(folder / f"{room}.jpg", things) for room, things in THINGS.items() if words]
    jobs += [(folder / f"{room}.jpg", {"hammer": _hammers(folder, room)}) for room in HAMMER_ROOMS]
    searches = settings.across_cores(_search, jobs, "Rooms")
    answers = {key: value for each, _ in searches for key, value in each.items()}
    hammers = [answers.pop(f"{room}_hammer") for room in HAMMER_ROOMS]
    return {
        "hammers_right": sum(each.right for each in hammers),
        "hammers_wrong": sum(each.wrong for each in hammers),
        **({"things_found": sum(each.right for each in answers.values())} if words else {}),
        **rates([*hammers, *answers.values()]),
        **{key: value for _, each in searches for key, value in each.items()},
    }
