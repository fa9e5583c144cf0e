"""The one place that knows which kinds of head there are."""

from collections.abc import Sequence

from activevision.behaviours.foveators.protocol import Foveator
from activevision.behaviours.foveators.zoom import ZoomFoveator
from activevision.behaviours.looking import Looking
from activevision.recognition.detection import Target


def foveator_for(looking: Looking, targets: Sequence[Target]) -> Foveator:
    if looking.system.stereo is None:
        return ZoomFoveator(looking)
    from activevision.behaviours.foveators.stereo import StereoFoveator  # its vision is slow to import

    return StereoFoveator(looking, looking.system.stereo, targets)
