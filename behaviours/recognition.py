"""The recognition task: runs the recogniser and the fusion for whoever asks, one request at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import trio

from activevision.recognition.fusion import Lengths, Recognised, recognise
from activevision.recognition.protocols import Recogniser
from activevision.recognition.sighting import Shot
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute

T = TypeVar("T")
FUSION_COST_S = 0.03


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
