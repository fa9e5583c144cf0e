"""The experiment of Eklundh and Björkman, section 6: 240 searches for 24 objects on 26 table-tops."""

import math
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from activevision.app.output.plots import plot_lines
from activevision.app.training.exemplars import from_model
from activevision.app.training.workers import open_workers
from activevision.arrays import Array
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Fixated, SearchResult
from activevision.behaviours.sensing import open_system
from activevision.bench import exemplars, fixation, middlebury
from activevision.bench.answers import Answered, rates
from activevision.bench.scoring import roc
from activevision.bench.settings import Figures, Settings
from activevision.geometry.binocular import LEFT
from activevision.recognition.detection import overlap
from activevision.recognition.exemplar.model import Exemplar
from activevision.recognition.exemplar.recogniser import ExemplarRecogniser
from activevision.recognition.exemplar.svm import SEGMENTED, Svm
from activevision.runtime import clock
from activevision.sim import table_tops
from activevision.sim.rigs import HEAD_HARDWARE, STEREO_HEAD, SimulatedRig, built_in_rig
from activevision.sim.sites import SITES
from activevision.sim.stock import Stock
from activevision.sim.world import World

SCENES, PRESENT, ABSENT, OTHERS = 26, 6, 4, 5


@dataclass(frozen=True)
class Table:
    seed: int
    present: list[str]
    absent: list[str]
    others: list[str]


@dataclass(frozen=True)
class Look:
    """One fixation, with the truth about it."""

    on_target: bool  # the sought object is in the middle third of the fovea
    true: bool  # the segment is the sought object
    segmented: bool  # by the paper's rule, for whichever object is there
    on_object: bool
    scores: tuple[float, float, float, float]  # SIFT and colour with segmentation; the same without
    unaided: list[
        tuple[float, float, bool]
    ]  # the scores of what `detect` finds, and their truth; tuning only


@dataclass(frozen=True)
class Search:
    name: str
    answered: Answered
    saccades: int
    error_m: float
    looks: list[Look]


def tables(names: list[str], seeds: list[int]) -> list[Table]:
    """Each object is sought six times where it is, and four times where it is not."""
    rng = np.random.default_rng(seeds[0])
    plan = [Table(seed, [], [], []) for seed in seeds]
    for name in names:
        fullest = sorted(plan, key=lambda table: len(table.present) + rng.random())
        emptiest = sorted(fullest[PRESENT:], key=lambda table: len(table.absent) + rng.random())
        for table in fullest[:PRESENT]:
            table.present.append(name)
        for table in emptiest[:ABSENT]:
            table.absent.append(name)
    for table in plan:
        table.others.extend(
            [name for name in rng.permutation(names).tolist() if name not in table.present + table.absent][
                :OTHERS
            ]
        )
    return plan


def _teach(stock: Stock, folder: Path, name: str) -> None:
    from_model(_objects(stock)[name]).save(folder / name)


_objects = cache(table_tops.objects)


@cache
def _recogniser(folder: Path, name: str) -> ExemplarRecogniser:
    return ExemplarRecogniser(name, Exemplar.load(folder / name))


def play(stock: Stock, folder: Path, table: Table) -> list[Search]:
    """The head keeps running from one request to the next."""
    rng = np.random.default_rng(table.seed)
    world = World(table_tops.table_top(rng, stock, _objects(stock), table.present, table.others))
    rig = built_in_rig(STEREO_HEAD, world, HEAD_HARDWARE, table.seed, SITES["table-top"])

    async def main(compute: clock.Compute) -> list[Search]:
        searches = []
        async with open_system(rig.head, compute) as system:
            for name in rng.permutation(table.present + table.absent).tolist():
                recogniser = _recogniser(folder, name)
                (result,) = await find_objects(system, Request([recogniser], rig.region))
                searches.append(_judged(result, recogniser, world, rig, stock.split == "tuning"))
        return searches

    return clock.run(main, table.seed)


def true_labels(verdict: Fixated, world: World, rig: SimulatedRig) -> Array:
    assert rig.stereo
    return world.truth(rig.stereo.true_view(verdict.steps[-1].frame.exposed_at_s, LEFT, True)).labels


def _judged(
    result: SearchResult, recogniser: ExemplarRecogniser, world: World, rig: SimulatedRig, tuning: bool
) -> Search:
    things = world.scene.things
    sought = next((index for index, thing in enumerate(things) if thing.name == result.target), -2)
    loose = np.array([thing.kind not in ("room", "bench") for thing in things] + [False])
    looks = [
        _look(verdict, true_labels(verdict, world, rig), sought, loose, recogniser, tuning)
        for verdict in result.ranking
        if isinstance(verdict, Fixated)
    ]
    found, error_m = bool(result.objects), math.nan
    if found and looks[0].true:
        error_m = math.dist(result.objects[0].hypothesis.likely_point_m(1), things[sought].centre_m)
    answered = Answered(result.status, sought >= 0, [looks[0].true] if found else [])
    return Search(result.target, answered, result.saccades, error_m, looks)


def _look(
    verdict: Fixated, labels: Array, sought: int, loose: Array, recogniser: ExemplarRecogniser, tuning: bool
) -> Look:
    shot, segment = verdict.close_ups[0], verdict.segment
    height, width = labels.shape
    middle = labels[height // 3 : -height // 3, width // 3 : -width // 3]
    is_sought = labels == sought
    centre_px = np.argwhere(is_sought).mean(0) if is_sought.any() else np.zeros(2)
    on_target = bool(
        is_sought[height // 2, width // 2] or (np.abs(centre_px / labels.shape - 0.5) < 1 / 6).all()
    )
    on_object = bool(on_target or loose[middle].mean() > 0.25)
    x, y, across, down = cv2.boundingRect(is_sought.astype(np.uint8))
    box_px = np.array([x, y, x + across, y + down])
    unaided = [
        (s.sift, s.colour, overlap(s.outline.box_px, box_px) > 0.5)
        for s in (recogniser.picture_scores(shot.bgr, width) if tuning else [])
        if not 0.03
        < overlap(s.outline.box_px, box_px)
        <= 0.5  # a part of the object is neither right nor wrong
    ]
    if segment is None:
        true = overlap(verdict.hypothesis.sightings[0].detection.box_px, box_px) > 0.5
        return Look(on_target, true, False, on_object, (math.nan,) * 4, unaided)
    shares = np.bincount(labels[segment.mask] % len(loose), minlength=len(loose)) * loose
    best = int(shares.argmax())
    segmented = loose[best] and exemplars.segmented_well(segment.mask, labels == best)
    m_per_px = segment.centre_m[2] / shot.view.lens.focal_px
    # Without segmentation: SIFT over the whole picture, and colour in a disc of the expected size.
    radius_px = round(recogniser.target.blob_m / m_per_px / math.sqrt(math.pi))
    disc = cv2.circle(np.zeros(labels.shape, np.uint8), (width // 2, height // 2), radius_px, 1, -1) > 0
    aided = recogniser.segment_scores(shot.bgr, segment.mask, m_per_px)
    whole = recogniser.segment_scores(shot.bgr, np.ones_like(disc), m_per_px)
    scores = (
        aided.sift,
        aided.colour,
        whole.sift,
        float(recogniser.colour_scores(shot.bgr, disc, m_per_px)[0].max()),
    )
    return Look(
        on_target,
        best == sought and shares[best] > segment.mask.sum() / 3,
        bool(segmented),
        on_object,
        scores,
        unaided,
    )


def run_searches(settings: Settings) -> list[Search]:
    stock = settings.stock
    names = list(_objects(stock))
    plan = tables(names, Settings(seed=settings.seed, split=settings.split).room_seeds(SCENES))[
        : settings.rooms
    ]
    needed = sorted({name for table in plan for name in table.present + table.absent})
    with tempfile.TemporaryDirectory() as scratch, open_workers(None, Path(scratch)) as workers:
        list(
            settings.track(
                workers.map(partial(_teach, stock, Path(scratch)), needed), "Teaching", len(needed)
            )
        )
        played = workers.map(partial(play, stock, Path(scratch)), plan)
        return [search for searches in settings.track(played, "Table-tops", len(plan)) for search in searches]


def run(settings: Settings) -> Figures:
    started_s = time.monotonic()
    result = figures(run_searches(settings), settings) | {"duration_s": time.monotonic() - started_s}
    result |= fixation.run(settings)
    if settings.data and not settings.rooms:
        result |= middlebury.run(settings) | exemplars.run(settings)
    return result


def figures(searches: Sequence[Search], settings: Settings) -> Figures:
    present = [search for search in searches if search.answered.present]
    looks = [look for search in searches for look in search.looks]
    scored = [look for look in looks if math.isfinite(look.scores[0])]
    scores, true = np.array([look.scores for look in scored]), np.array([look.true for look in scored])
    cues = {
        "sift": scores[:, 0],
        "sift_unsegmented": scores[:, 2],
        "colour": scores[:, 1],
        "colour_unsegmented": scores[:, 3],
        "both": np.array([SEGMENTED.log_odds(*pair) for pair in scores[:, :2]]),
        "both_unsegmented": np.array([SEGMENTED.log_odds(*pair) for pair in scores[:, 2:]]),
    }
    curves = {name: roc(values, true) for name, values in cues.items()}
    areas = {name: float(np.trapezoid(curve[1], curve[0])) for name, curve in curves.items()}
    for cue in ("sift", "colour", "both") if settings.out else ():
        lines = {
            f"{name.replace('_', ', ')}: {areas[name]:.3f}": curves[name]
            for name in (cue, f"{cue}_unsegmented")
        }
        plot_lines(
            Path(settings.out or "") / f"roc-{cue}.png",
            lines,
            "",
            xlabel="False positive rate",
            ylabel="Detection rate",
        )
    result: Figures = {
        "searches": len(searches),
        "correct": float(np.mean([search.answered.right for search in searches])),
        "centred": float(np.mean([any(look.on_target for look in search.looks) for search in present])),
        "segmented": float(np.mean([look.segmented for look in looks if look.on_target])),
        "segmented_any_object": float(np.mean([look.segmented for look in looks if look.on_object])),
        "mean_saccades": float(np.mean([search.saccades for search in present])),
        **rates([search.answered for search in searches]),
        "error_m": float(np.nanmedian([search.error_m for search in present])),
        **{f"roc_area_{name}": area for name, area in areas.items()},
    }
    if settings.split == "tuning":
        unaided = np.array([row for look in looks for row in look.unaided])
        fits = {
            "segmented": Svm.fit(scores[:, :2], true),
            "unsegmented": Svm.fit(unaided[:, :2], unaided[:, 2] > 0),
        }
        result |= {
            f"svm_{name}_{key}": getattr(svm, key)
            for name, svm in fits.items()
            for key in ("sift", "colour", "bias")
        }
    return result
