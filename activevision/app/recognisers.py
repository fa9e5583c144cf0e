"""Chooses and loads the recogniser for a target."""

from collections.abc import Callable

from activevision.app.targets import canonical, known_targets
from activevision.errors import InputError
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.exemplar.model import Exemplar
from activevision.recognition.exemplar.recogniser import ExemplarRecogniser
from activevision.runtime.protocols import Recogniser

DETECTORS = ("auto", "boosted", "exemplar")
Teacher = Callable[[str], Exemplar | None]


def load_recogniser(target: str, detector: str = "auto", teacher: Teacher | None = None) -> Recogniser:
    """`teacher` may know objects that are not stored, as a scenario does."""
    if detector not in DETECTORS:
        raise InputError(f"the detector {detector!r} is not available; use {' or '.join(DETECTORS)}")
    name, trained, taught = canonical(target), known_targets("trained"), known_targets("taught")
    if detector in ("auto", "exemplar"):
        exemplar = (teacher and teacher(name)) or (Exemplar.load(taught[name]) if name in taught else None)
        if exemplar:
            return ExemplarRecogniser(name, exemplar)
    if detector in ("auto", "boosted") and name in trained:
        return BoostedDetector(name, BoostedModel.load(trained[name]))
    raise InputError(
        f"unknown target {target!r}; known targets: {', '.join(trained | taught)};"
        f" add one with `activevision teach`"
    )
