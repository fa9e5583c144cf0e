"""The recognition task: runs the recogniser and the fusion for whoever asks, one request at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import trio

from activevision.behaviours.findings import Recognised
from activevision.recognition.fusion import fuse
from activevision.recognition.sighting import Shot, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import Recogniser

Lengths = Sequence[tuple[float, float]]
FUSION_COST_S = 0.03
FAINTEST_LOG_ODDS = -9.0  # anything fainter cannot matter, even if every camera sees it


@dataclass(frozen=True, eq=False)
class _Request:
    frames: Sequence[Frame]
    lengths_px: Lengths | None
    reply: Latest[Recognised]


class Recognition:
    def __init__(self, recogniser: Recogniser, compute: Compute) -> None:
        self.target = recogniser.target
        self._recogniser, self._compute = recogniser, compute
        self._send, self._requests = trio.open_memory_channel[_Request](0)

    async def ask(self, frames: Sequence[Frame], lengths_px: Lengths | None = None) -> Recognised:
        """For close-ups, give the range of lengths to expect in each frame."""
        request = _Request(frames, lengths_px, Latest())
        await self._send.send(request)
        return await request.reply.current()

    async def run(self) -> None:
        async for request in self._requests:
            cost_s = len(request.frames) * (self._recogniser.cost_s + FUSION_COST_S)
            request.reply.publish(await self._compute(partial(self._recognise, request), cost_s))

    def _recognise(self, request: _Request) -> Recognised:
        shots = [Shot(frame.camera.name, frame.view, frame.bgr) for frame in request.frames]
        sightings = [
            Sighting(shot, detection)
            for index, shot in enumerate(shots)
            for detection in self._recogniser.detect(
                shot.bgr, request.lengths_px[index] if request.lengths_px else None
            )
            if detection.log_odds > FAINTEST_LOG_ODDS
        ]
        return Recognised(
            shots, sightings, fuse(shots, sightings, self.target, use_keypoints=not request.lengths_px)
        )
