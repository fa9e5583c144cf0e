"""Writes a run to MCAP. Every message is flushed as it comes, so a killed run's file still opens."""

import base64
import json
import logging
import math
import queue
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import trio
from mcap.writer import CompressionType, Writer

from activevision.app.output.recording.codec import FORMAT_VERSION, Json, candidate_to, look_to, plain
from activevision.app.output.recording.schemas import schema_of
from activevision.app.output.results import as_json
from activevision.arrays import Array
from activevision.behaviours.findings import Event, Fixated, Surveyed
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import Pose
from activevision.memory.things import Verdict
from activevision.planning.examination import Zoomed
from activevision.recognition.sighting import Shot
from activevision.runtime.clock import Pace
from activevision.runtime.messages import Frame
from activevision.runtime.system import Eye, System, together
from activevision.vision.pictures import jpeg, shrunk

log = logging.getLogger(__name__)
VIDEO_HZ, VIDEO_PX, MOST_WAITING = 2, 960, 64


def _png(picture: Array) -> str:
    return base64.b64encode(cv2.imencode(".png", picture)[1].tobytes()).decode()


def _degrees(pose: Pose) -> Json:
    return {key.replace("rad", "deg"): math.degrees(value) for key, value in asdict(pose).items()}


class Recorder:
    """Two files of half the budget each take turns: FILE, and the older FILE.old.mcap beside it."""

    def __init__(self, path: Path, most_bytes: float, header: Json) -> None:
        self._older = path.with_suffix(".old.mcap")
        for taken in (path, self._older):
            if taken.exists():
                raise InputError(f"{taken} exists; record to a new file, or delete that one")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._most_bytes, self.header = path, most_bytes, header
        self._clock: Callable[[], float] = time.time
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._mid_search = False
        self._open()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def _open(self) -> None:
        self._file = self._path.open("xb")
        # Only chunks are indexed. With one for each message, none waits in memory for a kill to lose it.
        self._writer = Writer(self._file, chunk_size=0, compression=CompressionType.NONE)
        self._writer.start(library="activevision")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._numbers: weakref.WeakKeyDictionary[Shot, int] = weakref.WeakKeyDictionary()
        self._shots = 0

    def _work(self) -> None:
        try:
            while job := self._jobs.get():
                job()
                # A search stays in one file, unless it alone would break the budget.
                if self._file.tell() > self._most_bytes * (0.5 if self._mid_search else 0.35):
                    self._finish()
                    self._path.replace(self._older)
                    self._open()
                    self._write("/run", self.header | {"format_version": FORMAT_VERSION})
            self._finish()
        except OSError as error:
            log.warning("The recording %s ends here (%s); the run goes on.", self._path, error.strerror)
            with suppress(OSError):
                self._file.close()

    def _finish(self) -> None:
        self._writer.finish()
        self._file.close()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _later(self, job: Callable[[], None]) -> None:
        if self._thread.is_alive():
            self._jobs.put(job)

    def _write(self, topic: str, message: Json, time_s: float | None = None) -> None:
        if topic not in self._channels:
            name, schema = schema_of(topic)
            if name not in self._schemas:
                self._schemas[name] = self._writer.register_schema(
                    name, "jsonschema", json.dumps(schema).encode()
                )
            self._channels[topic] = self._writer.register_channel(topic, "json", self._schemas[name])
        time_ns = int((time_s or self._clock()) * 1e9)
        message = message | {"timestamp": dict(zip(("sec", "nsec"), divmod(time_ns, 10**9), strict=True))}
        self._writer.add_message(
            self._channels[topic], time_ns, json.dumps(message, default=plain).encode(), time_ns
        )
        self._file.flush()

    def _number(self, shot: Shot) -> int:
        """What perception saw is kept without loss, so that a replay sees the same."""
        if shot not in self._numbers:
            self._numbers[shot] = self._shots = self._shots + 1
            message = {
                "frame_id": shot.camera,
                "format": "png",
                "data": _png(shot.bgr),
                "shot": self._shots,
                "view": asdict(shot.view),
            }
            self._write(f"/looks/{shot.camera}", message)
        return self._numbers[shot]

    def note(self, event: Event) -> None:
        self._later(partial(self._write_event, event))

    def _write_event(self, event: Event) -> None:
        self._mid_search = isinstance(event, Surveyed | Verdict)
        if isinstance(event, Surveyed):
            shots = [self._number(shot) for shot in event.seen.shots]
            self._write(
                "/search/views",
                {
                    "target": event.target.name,
                    "shots": shots,
                    "done": event.done,
                    "total": event.total,
                    "closer": event.closer,
                },
            )
        elif isinstance(event, Verdict):
            message: Json = {
                "target": event.target and event.target.name,
                "candidate": candidate_to(event.candidate, self._number),
                "close_ups": [self._number(shot) for shot in event.close_ups],
                "looks": [look_to(look, self._number) for look in event.looks]
                if isinstance(event, Zoomed)
                else [],
                "log_odds": event.hypothesis.log_odds,
                "reason": event.reason,
                "crowding": event.crowding,
            }
            if isinstance(event, Fixated):
                message |= {
                    "range_m": event.range_m,
                    "beyond_m": event.beyond_m,
                    "restless": event.restless,
                    "mask": event.segment and _png(event.segment.mask.astype(np.uint8)),
                }
            self._write("/search/verdicts", message)
        else:
            waiting = [each for each in event.evidence.verdicts if not each.close_ups]
            message = as_json(event, {}) | {
                "unfinished": event.evidence.gap,
                "doubt": event.evidence.doubt,
                "missed": event.evidence.missed,
                "crowding": waiting[0].crowding if waiting else 1,
                "waiting": [candidate_to(each.candidate, self._number) for each in waiting],
            }
            self._write("/search/results", message)

    def announce(self, record: Json) -> None:
        self._later(partial(self._write, "/events", record, time_s=self._clock()))

    def start(self, system: System) -> None:
        """Times are the run's own, which under virtual time is not the wall's."""
        start_s, clock = time.time() - trio.current_time(), trio.lowlevel.current_clock()
        self._clock = lambda: start_s + clock.current_time()
        self.header |= {
            "mounts": {name: asdict(mount) for name, mount in system.mounts.items()},
            "zones": [(name, asdict(zone)) for name, zone in system.zones],
            "foveation": "fixation" if system.stereo else "zoom",
        }
        self._later(partial(self._write, "/run", self.header | {"format_version": FORMAT_VERSION}))
        for eye in system.eyes:
            eye.commands.append(partial(self._pose, f"/cameras/{eye.spec.name}/commands"))

    def _pose(self, topic: str, pose: Pose) -> None:
        self._later(partial(self._write, topic, _degrees(pose), self._clock()))

    def _frame(self, frame: Frame, data: bytes, time_s: float) -> None:
        message = {"frame_id": frame.camera.name, "format": "jpeg", "data": base64.b64encode(data).decode()}
        self._write(f"/cameras/{frame.camera.name}/image", message, time_s)

    async def follow(self, system: System) -> None:
        """Each camera's pose and, unless the disk is falling behind, its video."""

        async def one(eye: Eye) -> None:
            async for _ in Pace(VIDEO_HZ):
                with suppress(DeviceError):
                    frame = await eye.frames.next()
                    self._pose(f"/cameras/{eye.spec.name}/pose", frame.pose)
                    if self._jobs.qsize() < MOST_WAITING:
                        data = await system.compute(lambda: jpeg(shrunk(frame.bgr, VIDEO_PX), 75), 0)  # noqa: B023
                        self._later(partial(self._frame, frame, data, self._clock()))

        await together(one, system.eyes)
