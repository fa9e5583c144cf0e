"""The tuning searches, and the still pictures, that the fit learns from. None holds a test hammer."""

import json
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from activevision.app.recognisers import taught_recogniser
from activevision.app.rigs.choice import VirtualRig
from activevision.app.training.exemplars import from_model
from activevision.behaviours.findings import Event
from activevision.bench import search as word_bench
from activevision.bench.fitting.mosaics import mosaic, tuning_photos
from activevision.bench.fitting.traces import Trace, Truth, trace
from activevision.bench.judging import lies_on
from activevision.bench.rooms import hammer_room
from activevision.bench.scoring import judge_boxes
from activevision.bench.searching import search
from activevision.bench.settings import Settings, loaded
from activevision.planning.odds import Foveation, fitted_for
from activevision.recognition.detection import overlap
from activevision.recognition.protocols import Recogniser
from activevision.recognition.sighting import Hypothesis
from activevision.sim import table_tops
from activevision.sim.gimbal import Hardware
from activevision.sim.rigs import STEREO_HEAD, built_in_rig, photograph_rig, usual_hardware
from activevision.sim.scene import Thing
from activevision.sim.sites import SITES
from activevision.sim.world import World
from activevision.storage import replacing
from activevision.vision.pictures import read_picture

PHOTOS_A_TRIAL = 8
TABLE_THINGS = 10


@dataclass(frozen=True)
class Trial:
    kind: str  # a key of KINDS
    detector: str
    number: int
    seed: int


def _truth(targets: Sequence[Thing], world: World | None = None) -> Truth:
    def hit(hypothesis: Hypothesis) -> int | None:
        return next((index for index, thing in enumerate(targets) if lies_on(hypothesis, thing)), None)

    loose = [t for t in world.scene.things if t.present and t.name.startswith("clutter")] if world else []
    sizes_m = [float(thing.model.size_m.max()) for thing in targets]
    return Truth([thing.centre_m for thing in targets], sizes_m, hit, [thing.centre_m for thing in loose])


def _searched(rig: VirtualRig, recogniser: Recogniser, truth: Truth, find_all: bool = False) -> Trace:
    events: list[Event] = []
    result = search(rig, recogniser, find_all=find_all, listeners=[events.append])
    foveation: Foveation = "fixation" if rig.rig.stereo else "zoom"
    return trace(events, result, recogniser.target, fitted_for(recogniser.name, foveation), truth)


def _workshop(settings: Settings, trial: Trial, rig_name: str) -> list[Trace]:
    """Two rooms in five have no hammer. Half of the others have built-in ones, as only two meshes tune."""
    hammers = (0, 2, 3, 0, 3)[trial.number % 5]
    rig, things, world = hammer_room(settings.stock, trial.seed, hammers, rig_name, built_in=0.35)
    return [_searched(rig, loaded("hammer", trial.detector), _truth(things, world), find_all=True)]


def _mosaic(settings: Settings, trial: Trial) -> list[Trace]:
    present = trial.number % 5 not in (0, 3)
    bgr, truth = mosaic(
        settings.real_data, 7 * trial.number if present else None, np.random.default_rng(trial.seed)
    )
    rig = VirtualRig("", trial.seed, photograph_rig(bgr, Hardware(), trial.seed))
    return [_searched(rig, loaded("hammer", trial.detector), truth, find_all=True)]


def _word(settings: Settings, trial: Trial) -> list[Trace]:
    word = list(word_bench.TUNING_TARGETS)[trial.number % len(word_bench.TUNING_TARGETS)]
    world, things = word_bench.room(settings, trial.seed, word, 3 if trial.number % 3 else 0)
    rig = VirtualRig("", trial.seed, built_in_rig("ptz", world, Hardware(), trial.seed))
    return [_searched(rig, loaded(word, trial.detector), _truth(things), find_all=True)]


def _table_top(settings: Settings, trial: Trial, rig_name: str) -> list[Trace]:
    """One taught object is sought on two tables that hold it, and on one that does not."""
    rng, models = np.random.default_rng(trial.seed), table_tops.objects(settings.stock)
    name = list(models)[7 * trial.number % len(models)]
    recogniser, traces = taught_recogniser(name, from_model(models[name]), trial.detector), []
    for sought in ([name], [], [name]):
        others = [each for each in rng.permutation(list(models)).tolist() if each != name][:TABLE_THINGS]
        world = World(table_tops.table_top(rng, settings.stock, models, sought, others))
        rig = built_in_rig(rig_name, world, usual_hardware(rig_name), trial.seed, SITES["table-top"])
        traces.append(
            _searched(VirtualRig("", trial.seed, rig), recogniser, _truth(world.scene.of_kind(name)))
        )
    return traces


def _stills(settings: Settings, trial: Trial) -> list[Trace]:
    photos, kept = tuning_photos(settings.real_data), Trace()
    for path, boxes in photos[trial.number :: len(photos) // PHOTOS_A_TRIAL + 1]:
        detections = loaded("hammer", trial.detector).detect(read_picture(path))
        for detection, true in zip(detections, judge_boxes(detections, boxes).true, strict=True):
            kept.note(detection, true)
    return [kept]


def _real_frames(settings: Settings, trial: Trial) -> list[Trace]:
    """A taught object in the real frames that `bench exemplars` does not use."""
    folder, kept = settings.real_data / "photos" / "ycb_real", Trace()
    coco = json.loads((folder / "annotations.json").read_bytes())
    images = {each["id"]: each for each in coco["images"] if each["source"] != "ycb-video"}
    labels = [each for each in coco["annotations"] if each["image_id"] in images]
    shown = [each for each in coco["categories"] if any(a["category_id"] == each["id"] for a in labels)]
    category = shown[trial.number % len(shown)]
    exemplar = from_model(settings.stock.mesh(f"ycb_{category['name'][4:]}"))
    recogniser = taught_recogniser("", exemplar, trial.detector)
    for image in images.values():
        own = [
            a["bbox"] for a in labels if (a["image_id"], a["category_id"]) == (image["id"], category["id"])
        ]
        for detection in recogniser.detect(read_picture(folder / image["file_name"])):
            best = max(
                (overlap(detection.box_px, np.array([x, y, x + w, y + h])) for x, y, w, h in own), default=0
            )
            if not 0.03 < best < 0.5:  # a part of the object is neither right nor wrong
                kept.note(detection, best >= 0.5)
    return [kept]


KINDS: dict[str, Callable[[Settings, Trial], list[Trace]]] = {
    "two cameras": lambda settings, trial: _workshop(settings, trial, "ptz-pair"),
    "one camera": lambda settings, trial: _workshop(settings, trial, "ptz"),
    "stereo head": lambda settings, trial: _workshop(settings, trial, STEREO_HEAD),
    "mosaic": _mosaic,
    "word": _word,
    "table by stereo": lambda settings, trial: _table_top(settings, trial, STEREO_HEAD),
    "table by zoom": lambda settings, trial: _table_top(settings, trial, "ptz-pair"),
    "stills": _stills,
    "real frames": _real_frames,
}
# How many trials of each kind, by detector.
PLAN: dict[str, dict[str, int]] = {
    "boosted": {"mosaic": 50, "stills": 16, "two cameras": 20, "one camera": 20, "stereo head": 8},
    "exemplar": {"table by stereo": 8, "table by zoom": 9},
    "neural": {"word": 8, "stills": 8},
    "boosted+neural": {"one camera": 5, "mosaic": 10, "stills": 33},
    "exemplar+neural": {"table by stereo": 7, "real frames": 8},
}


def trials(settings: Settings, detectors: Sequence[str]) -> list[Trial]:
    """`settings.rooms` is the most of each kind."""
    planned = []
    for detector in detectors:
        for kind, count in PLAN[detector].items():
            rng = np.random.default_rng([settings.seed, *f"fit {detector} {kind}".encode()])
            seeds = rng.integers(2**40, 2**62, min(count, settings.rooms or count)).tolist()
            planned += [Trial(kind, detector, number, seed) for number, seed in enumerate(seeds)]
    return planned


def traced(work: Path, settings: Settings, trial: Trial) -> list[Trace]:
    """Each finished trial is a file in `work`, which is how a fit resumes."""
    path = work / f"{trial.detector}-{trial.kind}-{trial.seed}.pickle".replace(" ", "-")
    if not path.exists():
        traces = KINDS[trial.kind](settings, trial)
        with replacing(path) as file:
            pickle.dump(traces, file)
    return list(pickle.loads(path.read_bytes()))
