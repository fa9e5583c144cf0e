"""The experiment of Coates and Ng, section VI: one camera, two cameras, and two with zoom."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from activevision.app.output.plots import plot_lines
from activevision.behaviours.findings import Event, Surveyed
from activevision.bench import scoring
from activevision.bench.answers import Answered, rates
from activevision.bench.judging import error_m, lies_on
from activevision.bench.rooms import hammer_room
from activevision.bench.scoring import Scored
from activevision.bench.searching import search
from activevision.bench.settings import Figures, Settings
from activevision.recognition.fusion import suppress
from activevision.recognition.sighting import Hypothesis
from activevision.sim.rigs import with_rough_mounts
from activevision.sim.scene import Thing

STAGES = ("one_camera", "two_cameras", "foveated")


@dataclass(frozen=True)
class _Room:
    stages: dict[str, Scored]
    answered: Answered
    saccades: int
    errors_m: list[float]


def _scored(hypotheses: Iterable[Hypothesis], hammers: list[Thing]) -> Scored:
    distinct = suppress(list(hypotheses))  # wide views overlap
    hits = [[lies_on(hypothesis, hammer) for hammer in hammers] for hypothesis in distinct]
    return scoring.judge([hypothesis.log_odds for hypothesis in distinct], hits, len(hammers))


def _room(settings: Settings, job: tuple[int, int, bool]) -> _Room:
    """All three stages come from one ordinary `--all` search."""
    seed, count, rough = job
    rig, hammers, _ = hammer_room(settings.stock, seed, count)
    rig = replace(rig, rig=with_rough_mounts(rig.rig, seed)) if rough else rig
    events: list[Event] = []
    result = search(rig, settings.recogniser, find_all=True, listeners=[events.append])
    wide = [event.seen for event in events if isinstance(event, Surveyed) and not event.closer]
    stages = (
        [
            Hypothesis((s,), s.detection.log_odds)
            for seen in wide
            for s in seen.sightings
            if s.shot is seen.shots[0]
        ],
        [hypothesis for seen in wide for hypothesis in seen.hypotheses],
        [verdict.hypothesis for verdict in result.ranking],
    )
    located = [verdict.hypothesis for verdict in result.objects if verdict.hypothesis.position_m is not None]
    errors_m = [
        error_m(hypothesis, hammer)
        for hypothesis in located
        for hammer in hammers
        if lies_on(hypothesis, hammer)
    ]
    return _Room(
        {name: _scored(stage, hammers) for name, stage in zip(STAGES, stages, strict=True)},
        Answered(
            result.status,
            bool(hammers),
            [any(lies_on(each.hypothesis, h) for h in hammers) for each in result.objects],
        ),
        result.saccades,
        errors_m,
    )


def _figures(settings: Settings, rough: bool) -> Figures:
    jobs = [(seed, (i + 1) % 4, rough) for i, seed in enumerate(settings.room_seeds(100))]
    rooms = settings.across_cores(_room, jobs, "Rooms")
    stages = {name: [room.stages[name] for room in rooms] for name in STAGES}
    figures: Figures = {"rooms": len(rooms), "hammers": sum(case.objects for case in stages["foveated"])}
    for name, cases in stages.items():
        figures |= scoring.precision_figures(f"ap_{name}", cases)
    errors_m = [error for room in rooms for error in room.errors_m]
    stated, true, counts = scoring.reliability(stages["foveated"])
    if settings.out:
        _plot(stages, settings.out)
    return figures | {
        **scoring.gain_figures("zoom_gain", stages["foveated"], stages["two_cameras"]),
        **rates([room.answered for room in rooms]),
        "finds": sum(len(room.answered.true_finds) for room in rooms),
        "false_finds": sum(not true for room in rooms for true in room.answered.true_finds),
        "error_m": float(np.median(errors_m)) if errors_m else None,
        "worst_error_m": max(errors_m, default=None),
        "found_with_position": len(errors_m),
        "calibration_error": float(np.average(np.abs(stated - true), weights=counts)),
        "mean_saccades": float(np.mean([room.saccades for room in rooms])),
    }


def run(settings: Settings) -> Figures:
    """The search is given the cameras' exact mounts."""
    return _figures(settings, False)


def run_rough(settings: Settings) -> Figures:
    """The same rooms, with mounts that are known only roughly, as in the paper."""
    return _figures(settings, True)


def _plot(stages: dict[str, list[Scored]], out: Path) -> None:
    limits = {"xlim": (0, 1.02), "ylim": (0, 1.02)}
    named: dict[str, Sequence[Scored]] = {name.replace("_", " "): cases for name, cases in stages.items()}
    curves = {
        f"{name}: {scoring.average_precision(cases):.3f}": scoring.precision_recall(cases)[::-1]
        for name, cases in named.items()
    }
    plot_lines(out / "precision-recall.png", curves, "", xlabel="Recall", ylabel="Precision", **limits)
    lines = {name: scoring.reliability(cases)[:2] for name, cases in named.items()} | {
        "honest": (np.array([0, 1]), np.array([0, 1]))
    }
    plot_lines(
        out / "reliability.png",
        lines,
        "o",
        xlabel="Stated probability",
        ylabel="Share that was a hammer",
        **limits,
    )
