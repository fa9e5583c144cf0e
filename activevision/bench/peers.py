"""What users would run instead."""

from collections.abc import Callable
from functools import cache

from activevision.app.recognisers import MODELS, neural_wanted
from activevision.arrays import Image
from activevision.recognition.detection import Detection


@cache
def stock_owlvit(word: str) -> Callable[[Image], list[Detection]] | None:
    """As transformers runs it, in float32 at 768 x 768, with repeats suppressed. None without the extra."""
    if not neural_wanted():
        return None
    import torch
    import transformers

    from activevision.recognition.neural import hub
    from activevision.recognition.neural.proposer import AnyDetector, distinct

    name = MODELS["ACTIVEVISION_PROPOSER"]
    model = hub.load(transformers.AutoModelForZeroShotObjectDetection, name, dtype=torch.float32)
    detector = AnyDetector(model.to(hub.placement()[0]).eval(), hub.load(transformers.AutoProcessor, name))

    return lambda bgr: distinct(detector(bgr, word))
