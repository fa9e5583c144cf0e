"""The recognition task: runs the recogniser and the fusion for whoever asks, one request at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import trio

from activevision.behaviours.findings import Recognised
from activevision.recognition.detection import Detection
from activevision.recognition.fusion import fuse
from activevision.recognition.sighting import Shot, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute
from activevision.runtime.protocols import Glancing, Recogniser

T = TypeVar("T")
Lengths = Sequence[tuple[float, float]]
FUSION_COST_S = 0.03
WIDE_RAD = math.radians(32)
FAINTEST_LOG_ODDS = -9.0  # anything fainter cannot matter, even if every camera sees it


@dataclass(frozen=True, eq=False)
class _Request:
    work: Callable[[], Any]
    pictures: int
    reply: Latest[Any]


class Recognition:
    def __init__(self, recogniser: Recogniser, compute: Compute) -> None:
        self.recogniser, self.target, self._compute = recogniser, recogniser.target, compute
        self._send, self._requests = trio.open_memory_channel[_Request](0)

    async def ask(self, shots: list[Shot], lengths_px: Lengths | None = None) -> Recognised:
        return await self.do(partial(recognise, self.recogniser, shots, lengths_px), len(shots))

    async def do(self, work: Callable[[], T], pictures: int = 1) -> T:
        request = _Request(work, pictures, Latest())
        await self._send.send(request)
        return await request.reply.current()

    async def run(self) -> None:
        async for request in self._requests:
            cost_s = request.pictures * (self.recogniser.cost_s + FUSION_COST_S)
            request.reply.publish(await self._compute(request.work, cost_s))


def _survey(recogniser: Recogniser, shot: Shot) -> list[Detection]:
    """Closer views may follow a wide one, so a glance will do. A zoomed one may be the last."""
    if not isinstance(recogniser, Glancing):
        return recogniser.detect(shot.bgr)
    if shot.view.lens.hfov_rad > WIDE_RAD:
        return recogniser.glance(shot.bgr)
    return recogniser.detect(shot.bgr, (max(shot.bgr.shape) / 32, 1.3 * max(shot.bgr.shape)))


def recognise(recogniser: Recogniser, shots: list[Shot], lengths_px: Lengths | None = None) -> Recognised:
    """For close-ups, give the range of lengths to expect in each picture."""
    sightings = [
        Sighting(shot, detection)
        for index, shot in enumerate(shots)
        for detection in (
            recogniser.detect(shot.bgr, lengths_px[index]) if lengths_px else _survey(recogniser, shot)
        )
        if detection.log_odds > FAINTEST_LOG_ODDS
    ]
    return Recognised(
        shots, sightings, fuse(shots, sightings, recogniser.target, use_keypoints=not lengths_px)
    )
