"""Turns notices into the records that go out, and keeps their pictures within a budget."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import trio

from activevision.app.output.outlets import Record
from activevision.app.output.results import describe
from activevision.arrays import Image
from activevision.behaviours.notices import Notice
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.system import System
from activevision.storage import replacing
from activevision.vision.pictures import jpeg

log = logging.getLogger(__name__)
PICTURED = ("found", "unsure", "motion", "appeared", "moved")


class Pictures:
    """The oldest of its own files are deleted, those of earlier runs included."""

    def __init__(self, folder: Path, most_bytes: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._most_bytes = folder, most_bytes
        self._kept = deque(
            (path, path.stat().st_size) for path in sorted(folder.glob(f"event-{'[0-9]' * 8}T*Z.jpg"))
        )
        self._bytes = sum(size for _, size in self._kept)

    def save(self, bgr: Image) -> Path | None:
        path, data = self._folder / f"event-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.jpg", jpeg(bgr)
        try:
            while self._kept and self._bytes + len(data) > self._most_bytes:
                oldest, size = self._kept.popleft()
                oldest.unlink(missing_ok=True)
                self._bytes -= size
            with replacing(path) as file:
                file.write(data)
        except OSError as error:  # a full disk must not end the watch, nor lose the event
            log.warning("Cannot save a picture in %s (%s).", self._folder, error.strerror)
            return None
        self._kept.append((path, len(data)))
        self._bytes += len(data)
        return path


class Announcer:
    def __init__(
        self,
        system: System,
        pictures: Pictures | None,
        receivers: Sequence[Callable[[Record], None]],
    ) -> None:
        self._system, self._pictures, self._receivers = system, pictures, receivers
        self._started_s = trio.current_time()

    def _placed(self, hypothesis: Hypothesis, image: Path | None = None) -> Record:
        return describe(hypothesis, self._system.mounts, self._system.zones, image)

    async def __call__(self, notice: Notice) -> None:
        record: Record = {
            "event": notice.kind,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "elapsed_s": round(trio.current_time() - self._started_s, 2),
            "target": notice.target,
        }
        # Once a change has been noticed it is told, even if the gaze is taken or the run ends meanwhile.
        with trio.CancelScope(shield=True):
            if (hypothesis := notice.hypothesis) is not None:
                pictures, bgr = self._pictures, hypothesis.sightings[0].shot.bgr
                image = (
                    await self._system.compute(lambda: pictures.save(bgr), 0)
                    if pictures and notice.kind in PICTURED
                    else None
                )
                record |= self._placed(hypothesis, image)
        record |= {"from": self._placed(notice.earlier)} if notice.earlier else {}
        record |= {"reason": notice.reason} if notice.reason else {}
        for receiver in self._receivers:
            receiver(record)
