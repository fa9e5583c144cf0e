"""A Motion JPEG stream, drained all the time so that only the newest picture is kept."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial

import cv2
import numpy as np
import trio

from activevision.arrays import Image
from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.http import NETWORK_ERRORS, HttpClient
from activevision.hardware.mjpeg import MjpegSplitter
from activevision.runtime.channels import Latest

SILENCE_S = 5.0


class MjpegVideo:
    def __init__(self, address: Address, path: str, arguments: Mapping[str, str]) -> None:
        self._address, self._request = address, (path, arguments)
        self._pictures: Latest[bytes] = Latest(
            SILENCE_S, f"the camera at {address.host} sends no pictures; check that Motion JPEG is enabled"
        )

    async def next_picture(self) -> Callable[[], Image]:
        return partial(self._decode, await self._pictures.next())

    async def run(self) -> None:
        with (
            closing(HttpClient(self._address)) as client,
            await trio.to_thread.run_sync(client.open, *self._request) as response,
        ):
            splitter = MjpegSplitter()
            try:
                # read1 returns what has arrived; waiting for a full buffer would hold frames back.
                while data := await trio.to_thread.run_sync(
                    response.raw.read1, 1 << 20, abandon_on_cancel=True
                ):
                    if pictures := splitter.feed(data):
                        self._pictures.publish(pictures[-1])
            except NETWORK_ERRORS:
                pass
            finally:
                with suppress(ValueError, RuntimeError, OSError):  # already closed
                    response.raw.shutdown()  # wakes the abandoned read
        raise DeviceError(
            f"the video from {self._address.host} broke off; check the camera's power and network"
        )

    def _decode(self, data: bytes) -> Image:
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        if bgr is None:
            raise DeviceError(f"the camera at {self._address.host} sent a damaged picture; restart it")
        return bgr
