"""Video that is drained all the time, so that only the newest picture is kept, and reopened when it fails."""

import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import trio

from activevision.arrays import Image
from activevision.errors import ActiveVisionError, DeviceError
from activevision.hardware.address import Address
from activevision.hardware.http import LOGIN_PAUSE_S, LoginRefused
from activevision.hardware.tls import Untrusted
from activevision.hardware.video.sources import pictures
from activevision.runtime.channels import Latest

SILENCE_S, FIRST_PICTURE_S, RETRY_S = 5.0, 20.0, 0.5
Develop = Callable[[], Image]


class Video(Protocol):
    async def next_picture(self) -> Develop: ...


class Stream:
    def __init__(self, sources: Sequence[Address], upside_down: bool) -> None:
        self._sources, self._upside_down = sources, upside_down
        self._pictures: Latest[Develop | ActiveVisionError] = Latest()
        self._silence_s, self.closed = FIRST_PICTURE_S, threading.Event()
        self._failure: LoginRefused | None = None  # while the login is not tried again
        self._token = trio.lowlevel.current_trio_token()

    async def next_picture(self) -> Develop:
        if failure := self._failure:
            await trio.lowlevel.checkpoint()
            raise failure.with_traceback(None)
        with trio.move_on_after(self._silence_s):
            # The first call must not miss an error that came before it.
            develop = await (
                self._pictures.next() if self._silence_s == SILENCE_S else self._pictures.current()
            )
            if isinstance(develop, ActiveVisionError):
                raise develop
            self._silence_s = SILENCE_S
            return (lambda: develop()[::-1, ::-1].copy()) if self._upside_down else develop
        raise DeviceError(
            f"the camera at {self._sources[0].host} sends no pictures; check its video settings"
        )

    def drain(self) -> None:
        """Sources are tried in turn until one works; that one is then kept, as another may differ in size."""
        sources = self._sources
        while not self.closed.is_set():
            errors = []
            for source in sources:
                try:
                    for develop in pictures(source):
                        sources = [source]
                        if self.closed.is_set():
                            return
                        self._publish(develop)
                except ActiveVisionError as error:
                    errors.append(error)
                if sources == [source] or isinstance(errors[-1], LoginRefused | Untrusted):
                    errors = errors[-1:]
                    break
            self._failure = errors[0] if isinstance(errors[0], LoginRefused) else None
            self._publish(errors[0])
            self.closed.wait(LOGIN_PAUSE_S if self._failure else RETRY_S)
            self._failure = None

    def _publish(self, value: Develop | ActiveVisionError) -> None:
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._pictures.publish, value)


@asynccontextmanager
async def open_video(sources: Sequence[Address], upside_down: bool = False) -> AsyncIterator[Video]:
    stream = Stream(sources, upside_down)
    thread = threading.Thread(target=stream.drain, daemon=True)
    thread.start()
    try:
        yield stream
    finally:
        stream.closed.set()
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(thread.join, 1.0)  # a decoder must not be left running at exit
