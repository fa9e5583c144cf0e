"""What the live page shows."""

import itertools
import math
from collections import deque

import numpy as np
import trio

from activevision.app.output.drawing import GREEN, STANDINGS, WHITE, YELLOW, Colour, draw_box
from activevision.app.output.outlets import Record
from activevision.app.output.report.panorama import panorama
from activevision.app.output.results import in_words, percent, whereabouts
from activevision.arrays import Array, Image
from activevision.behaviours.findings import Event, Surveyed
from activevision.geometry.frames import angle_between
from activevision.geometry.view import View
from activevision.memory.things import Verdict
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.messages import Frame
from activevision.runtime.system import System
from activevision.vision.pictures import jpeg, shrunk

PICTURE_PX, SHOWN_LOG_ODDS, RATE_WINDOW_S = 960, -3.0, 2.0


class LiveState:
    def __init__(self, system: System, rig_description: str) -> None:
        self._system, self._rig_description = system, rig_description
        self._findings: deque[str] = deque(maxlen=30)
        self._marks: deque[tuple[Array, float, Colour, str]] = deque(maxlen=40)  # point, size in metres
        self._views: deque[tuple[View, Image]] = deque(maxlen=64)
        self._path: deque[tuple[Array, Colour]] = deque(maxlen=60)
        self._counts: deque[tuple[float, dict[str, int]]] = deque([(trio.current_time(), self._count())])
        self._numbers, self._looks, self._ended = itertools.count(), 0, False
        self.frames: dict[int, Frame] = {}  # the last ones sent, so that a click is on what the person saw

    def _mark(self, hypothesis: Hypothesis, size_m: float, colour: Colour, text: str) -> None:
        point_m, lead = hypothesis.likely_point_m(size_m), hypothesis.sightings[0]
        size_m = lead.size_rad * math.dist(point_m, lead.origin_m)
        others = [
            mark
            for mark in self._marks
            if angle_between(mark[0] - lead.origin_m, lead.ray) > lead.size_rad / 2
        ]
        self._marks = deque([*others, (point_m, size_m, colour, text)], self._marks.maxlen)

    def note(self, event: Event) -> None:
        if isinstance(event, Surveyed):
            if self._ended:
                self._path, self._marks, self._ended = deque(maxlen=60), deque(maxlen=40), False
            shot = event.seen.shots[0]
            others = [
                (v, p)
                for v, p in self._views
                if not np.allclose(v.world_from_camera, shot.view.world_from_camera, atol=0.02)
            ]
            self._views = deque([*others, (shot.view, shrunk(shot.bgr, 640))], self._views.maxlen)
            self._path.append((shot.view.world_from_camera[:, 2], WHITE))
            for hypothesis in (each for each in event.seen.hypotheses if each.log_odds > SHOWN_LOG_ODDS):
                self._mark(hypothesis, event.target.size_m, YELLOW, percent(hypothesis.probability))
        elif isinstance(event, Verdict) and event.target:
            colour = STANDINGS[event.standing]
            self._mark(event.hypothesis, event.target.size_m, colour, percent(event.hypothesis.probability))
            self._path.append((event.hypothesis.sightings[0].ray, colour))
        elif not isinstance(event, Verdict):
            self._findings.extendleft(reversed(in_words(event)))
            self._ended = True
        self._looks += 1

    def announce(self, record: Record) -> None:
        if record["event"] == "position":
            ray = self._system.mounts[record["camera"]].ray(
                math.radians(record["pan_deg"]), math.radians(record["tilt_deg"])
            )
            self._marks = deque(
                [(self._system.mounts[record["camera"]].position_m + 3 * ray, 0.4, GREEN, "")], 40
            )
        elif record["event"] not in ("found", "absent", "unsure"):  # the search's own result says those
            where = f" at {whereabouts(record)}" if "camera" in record else ""
            self._findings.appendleft(
                f"{record['time'][11:19]} UTC: {record['target'] or ''} {record['event']}{where}"
            )

    def _count(self) -> dict[str, int]:
        streams = {
            f"{eye.spec.name} {name}": getattr(eye, name)
            for eye in self._system.eyes
            for name in ("frames", "poses")
        }
        if stereo := self._system.stereo:
            streams |= {"depth": stereo.depth, "vergence": stereo.fixation}
        return {name: stream.sequence for name, stream in streams.items()} | self._system.tallies

    def summary(self) -> Record:
        now_s, counts = trio.current_time(), self._count()
        self._counts.append((now_s, counts))
        while self._counts[1][0] < now_s - RATE_WINDOW_S:
            self._counts.popleft()
        then_s, earlier = self._counts[0]
        cameras = []
        for eye in self._system.eyes:
            pose = eye.history[-1].pose if eye.history else None
            angles = pose and "pan {:.1f}°, tilt {:.1f}°, field {:.1f}°".format(
                *np.degrees([pose.pan_rad, pose.tilt_rad, pose.hfov_rad])
            )
            cameras.append(f"{eye.spec.name}: {eye.trouble or angles}")
        rates = {
            name: (count - earlier.get(name, 0)) / max(now_s - then_s, 1e-3) for name, count in counts.items()
        }
        return {
            "rig": self._rig_description,
            "cameras": cameras,
            "findings": list(self._findings),
            "rates_hz": rates,
            "looks": self._looks,
        }

    def keep(self, frame: Frame) -> int:
        """Only its geometry: a click needs no pixels."""
        self.frames[number := next(self._numbers)] = Frame(
            frame.camera, frame.exposed_at_s, frame.pose, lambda: np.zeros(0)
        )
        self.frames.pop(number - 500, None)
        return number

    def picture(self, frame: Frame) -> bytes:
        bgr, view = shrunk(frame.bgr, PICTURE_PX).copy(), frame.view
        scale = bgr.shape[1] / view.lens.width_px
        for point_m, size_m, colour, text in list(self._marks):
            if view.sees(point_m):
                pixel, half_px = (
                    view.project(point_m),
                    size_m / 2 * view.lens.focal_px / math.dist(point_m, view.position_m),
                )
                draw_box(bgr, np.r_[pixel - half_px, pixel + half_px] * scale, colour, text)
        return jpeg(bgr, 80)

    def room(self) -> bytes:
        views, path = list(self._views), list(self._path)
        return jpeg(panorama(views, path), 80) if views and path else b""
