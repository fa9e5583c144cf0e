"""Runs perception again on the looks of a recording."""

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from mcap.exceptions import McapError
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from activevision.app.output.recording.codec import (
    FORMAT_VERSION,
    Json,
    candidate_from,
    look_from,
    mounts_from,
    view_from,
)
from activevision.arrays import Array
from activevision.behaviours.binocular.recognition import judge_fovea
from activevision.behaviours.findings import (
    PEAK_LOG_ODDS,
    Candidate,
    Event,
    SearchResult,
    Surveyed,
    Verdict,
    conclude,
)
from activevision.behaviours.recognition import recognise
from activevision.behaviours.zoom.agenda import salience
from activevision.behaviours.zoom.examination import Examination
from activevision.errors import InputError
from activevision.recognition.sighting import Hypothesis, Shot
from activevision.runtime.protocols import Recogniser

LARGEST_RECORD_BYTES = 200_000_000
KEPT_TOPICS = ("/run", "/looks/", "/search/")


def messages(path: Path) -> Iterator[tuple[str, Json]]:
    """Up to wherever the file was cut off."""
    topics: dict[int, str] = {}
    with path.open("rb") as file, suppress(McapError, struct.error, EOFError):
        for record in StreamReader(file, record_size_limit=LARGEST_RECORD_BYTES).records:
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message) and topics[record.channel_id].startswith(KEPT_TOPICS):
                try:
                    yield topics[record.channel_id], json.loads(record.data)
                except json.JSONDecodeError:
                    return


def _decoded(text: str) -> Array:
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise ValueError("a picture is damaged")
    picture.flags.writeable = False
    return picture


@dataclass
class _Search:
    proposed: list[Hypothesis] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)


class Replay:
    def __init__(self, path: Path, recogniser_for: Callable[[str], Recogniser]) -> None:
        self._path, self._recogniser_for = path, lru_cache(recogniser_for)
        self._shots: dict[int, Shot] = {}
        self._searches: dict[str, _Search] = defaultdict(_Search)
        self.header: Json = {}

    def events(self) -> Iterator[Event]:
        readers: dict[str, Callable[[Json], Event]] = {
            "views": self._view,
            "verdicts": self._verdict,
            "results": self._result,
        }
        try:
            for topic, message in messages(self._path):
                if topic == "/run":
                    self.header = message
                    if message["format_version"] > FORMAT_VERSION:
                        raise InputError(f"{self._path} comes from a newer release; upgrade activevision")
                elif topic.startswith("/looks/"):
                    self._shots[message["shot"]] = Shot(
                        message["frame_id"], view_from(message["view"]), _decoded(message["data"])
                    )
                else:
                    yield readers[topic.rpartition("/")[2]](message)
            if not self.header:
                raise ValueError("it has no header")
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(
                f"{self._path} is not a recording of ours ({error!r}); make one with `run --record`"
            ) from error
        for target in list(self._searches):
            yield self._result(
                {
                    "target": target,
                    "saccades": 0,
                    "elapsed_s": 0,
                    "unfinished": "the recording ends in mid-search",
                }
            )

    def _view(self, message: Json) -> Surveyed:
        recogniser = self._recogniser_for(message["target"])
        seen = recognise(recogniser, [self._shots[number] for number in message["shots"]])
        self._searches[message["target"]].proposed += seen.hypotheses
        salient = salience(recogniser.target, seen.shots[0])
        return Surveyed(recogniser.target, seen, salient, message["done"], message["total"])

    def _same_recogniser(self, target: str) -> bool:
        return bool(self.header["recognisers"].get(target) == self._recogniser_for(target).name)

    def _verdict(self, message: Json) -> Verdict:
        recogniser, search = self._recogniser_for(message["target"]), self._searches[message["target"]]
        candidate, close_ups = (
            candidate_from(message["candidate"], self._shots),
            [self._shots[n] for n in message["close_ups"]],
        )
        if not self._same_recogniser(message["target"]):
            near = [each.log_odds for each in search.proposed if _same_place(each, candidate.hypothesis)]
            candidate = Candidate(
                replace(candidate.hypothesis, log_odds=max([*near, PEAK_LOG_ODDS])), candidate.cue
            )
        if "range_m" in message:
            mask = _decoded(message["mask"]) > 0 if message["mask"] else None
            verdict = judge_fovea(recogniser, candidate, close_ups[0], mask, message["range_m"])
        elif message["looks"]:
            examination = Examination(candidate, recogniser.target)
            for look in (look_from(each, self._shots) for each in message["looks"]):
                examination.weigh(look, recognise(recogniser, look.shots, look.lengths_px))
            verdict = examination.verdict()
        else:  # a closer view overruled it
            verdict = Verdict(
                candidate,
                close_ups,
                replace(candidate.hypothesis, log_odds=message["log_odds"]),
                False,
                message["reason"],
            )
        search.verdicts.append(replace(verdict, target=recogniser.target))
        return search.verdicts[-1]

    def _result(self, message: Json) -> SearchResult:
        target, unfinished = message["target"], message["unfinished"]
        search = self._searches.pop(target, _Search())
        examined = [
            verdict.candidate.hypothesis for verdict in search.verdicts if verdict.looks or verdict.accepted
        ]
        if not self._same_recogniser(target) and any(
            each.log_odds > 0 and not any(_same_place(each, e) for e in examined) for each in search.proposed
        ):
            unfinished = (
                unfinished or "the recording has no close-up of a place that this recogniser finds likely"
            )
        if not self._searches:
            self._shots.clear()
        mounts = mounts_from(self.header["mounts"])
        return conclude(
            target,
            search.verdicts,
            self.header["find_all"],
            unfinished,
            message["saccades"],
            message["elapsed_s"],
            mounts,
        )


def _same_place(a: Hypothesis, b: Hypothesis) -> bool:
    return a.place.separation(b.place) < 0.5
