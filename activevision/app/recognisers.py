"""Chooses and loads the recogniser for a target."""

import difflib
import importlib
import importlib.util
import logging
import os
from collections.abc import Callable
from functools import cache, partial

from activevision.app.phrases import bare, readings
from activevision.app.targets import canonical, file_stem, known_targets
from activevision.errors import InputError
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.exemplar.model import Exemplar
from activevision.recognition.exemplar.recogniser import ExemplarRecogniser
from activevision.recognition.protocols import Recogniser

log = logging.getLogger(__name__)
DETECTORS = ("auto", "boosted", "exemplar", "neural", "boosted+neural", "exemplar+neural")
MODELS = {
    "ACTIVEVISION_PROPOSER": "google/owlvit-base-patch32",
    "ACTIVEVISION_VERIFIER": "google/siglip-base-patch16-224",
    "ACTIVEVISION_EMBEDDER": "facebook/dinov2-small",
}
INSTALL = 'run pip install ".[neural]" in the project\'s folder'
Teacher = Callable[[str], Exemplar | None]


def model_names() -> list[str]:
    return [os.environ.get(variable) or default for variable, default in MODELS.items()]


def _neural_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


def neural_wanted() -> bool:
    return _neural_installed() and os.environ.get("ACTIVEVISION_NEURAL") != "off"


def _neural(name: str, trained: BoostedDetector | None) -> Recogniser:
    from activevision.recognition.neural.encoders import load_encoder
    from activevision.recognition.neural.proposer import load_proposer
    from activevision.recognition.neural.recogniser import NeuralRecogniser

    proposer, verifier, _ = model_names()
    return NeuralRecogniser(name, load_proposer(proposer), load_encoder(verifier), trained)


def _embedded(name: str, exemplar: Exemplar) -> Recogniser:
    from activevision.recognition.neural.encoders import load_encoder
    from activevision.recognition.neural.taught import EmbeddedExemplar

    return EmbeddedExemplar(name, exemplar, load_encoder(model_names()[2]))


def _improved(detector: str, plain: str | None, load: Callable[[], Recogniser]) -> Recogniser | None:
    """With the pretrained models, if they are wanted. They improve on every plain recogniser."""
    if "neural" in detector:
        if not _neural_installed():
            raise InputError(f"the {detector} detector needs an extra; {INSTALL}")
        return load()
    if detector == "auto" and neural_wanted():
        try:
            return load()
        except InputError as error:
            if not plain:
                raise
            log.warning("Going on with the %s detector alone: %s.", plain, error)
    return None


def taught_recogniser(name: str, exemplar: Exemplar, detector: str) -> Recogniser:
    return _improved(detector, "exemplar", partial(_embedded, name, exemplar)) or ExemplarRecogniser(
        name, exemplar
    )


def _plugged_in(detector: str, name: str) -> Recogniser:
    module, _, attribute = detector.partition(":")
    try:
        recogniser = getattr(importlib.import_module(module), attribute)(name)
    except Exception as error:  # it is the user's code
        raise InputError(
            f"cannot load the detector {detector!r} ({error!r}); check the name, and PYTHONPATH"
        ) from error
    if missing := [key for key in ("name", "target", "cost_s", "detect") if not hasattr(recogniser, key)]:
        raise InputError(f"the detector {detector!r} lacks {', '.join(missing)}; see docs/python.md")
    return recogniser


def load_recogniser(target: str, detector: str = "auto", teacher: Teacher | None = None) -> Recogniser:
    """`teacher` may know objects that are not stored, as a scenario does."""
    trained, taught, teach = (
        known_targets("trained"),
        known_targets("taught"),
        cache(teacher or (lambda _: None)),
    )
    file_stem(target)
    if ":" in detector:
        return _plugged_in(detector, canonical(target))
    names = readings(target)
    name = next((each for each in names if each in trained or each in taught or teach(each)), bare(target))
    if detector not in DETECTORS:
        raise InputError(f"there is no detector {detector!r}; use {', '.join(DETECTORS)} or module:name")
    kind = detector.partition("+")[0]
    if kind in ("auto", "exemplar"):
        exemplar = teach(name) or (Exemplar.load(taught[name]) if name in taught else None)
        if exemplar:
            return taught_recogniser(name, exemplar, detector)
    usable = name in trained and kind in ("auto", "boosted")
    boosted = BoostedDetector(name, BoostedModel.load(trained[name])) if usable else None
    if boosted or kind in ("auto", "neural"):
        neural = _improved(detector, "boosted" if boosted else None, partial(_neural, name, boosted))
        if best := neural or boosted:
            return best
    known = {"boosted": trained, "exemplar": taught}.get(kind, trained | taught)
    guess = "".join(f" did you mean {each!r}?" for each in difflib.get_close_matches(name, known, 1, 0.75))
    raise InputError(
        f"unknown target {target!r};{guess} known targets: {', '.join(known) or 'none'};"
        f" to find anything by name, {INSTALL}, or use `activevision teach`"
    )
