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
from activevision.behaviours.findings import Event, SearchResult, Surveyed
from activevision.defaults import CONFIDENCE
from activevision.errors import InputError
from activevision.geometry.region import Region
from activevision.memory.things import PEAK_LOG_ODDS, Candidate, Verdict
from activevision.planning.agenda import waiting
from activevision.planning.answer import Evidence, answer
from activevision.planning.examination import Examination
from activevision.planning.fovea import judge_fovea, moved_back
from activevision.planning.odds import Foveation, Odds, fitted_for
from activevision.planning.proposals import overruled, proposed
from activevision.recognition.fusion import recognise, repeats
from activevision.recognition.protocols import Recogniser
from activevision.recognition.sighting import Hypothesis, Shot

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
        salient, done, total = proposed(recogniser.target, seen).saliency, message["done"], message["total"]
        return Surveyed(recogniser.target, seen, salient, done, total, message.get("closer", done > total))

    def _same_recogniser(self, target: str) -> bool:
        return bool(self.header["recognisers"].get(target) == self._recogniser_for(target).name)

    def _odds(self, message: Json) -> Odds:
        foveation: Foveation = self.header.get("foveation", "fixation" if "range_m" in message else "zoom")
        fitted = fitted_for(self._recogniser_for(message["target"]).name, foveation)
        return Odds(fitted, self.header.get("confidence", CONFIDENCE), message.get("crowding", 1))

    def _verdict(self, message: Json) -> Verdict:
        recogniser, search = self._recogniser_for(message["target"]), self._searches[message["target"]]
        candidate, odds = candidate_from(message["candidate"], self._shots), self._odds(message)
        close_up = self._shots[message["close_ups"][0]]
        if not self._same_recogniser(message["target"]):
            near = [each.log_odds for each in search.proposed if _same_place(each, candidate.hypothesis)]
            hypothesis = replace(candidate.hypothesis, log_odds=max([*near, PEAK_LOG_ODDS]))
            candidate = replace(candidate, hypothesis=hypothesis)
        if "range_m" in message:
            mask, restless = (
                _decoded(message["mask"]) > 0 if message["mask"] else None,
                message.get("restless"),
            )
            verdict = judge_fovea(
                recogniser, candidate, close_up, mask, message["range_m"], odds, bool(restless)
            )
            verdict = moved_back(verdict, message.get("beyond_m", 0))
        elif message["looks"]:
            examination = Examination(candidate, recogniser.target, odds)
            for look in (look_from(each, self._shots) for each in message["looks"]):
                examination.weigh(look, recognise(recogniser, look.shots, look.lengths_px))
            verdict = examination.verdict()
        else:
            verdict = overruled(candidate, close_up, recogniser.target, odds)
        verdict = replace(verdict, target=recogniser.target)
        if not repeats(verdict.hypothesis, [each.hypothesis for each in search.verdicts if each.accepted]):
            search.verdicts.append(verdict)
        return verdict

    def _result(self, message: Json) -> SearchResult:
        name, gap, odds = message["target"], message["unfinished"], self._odds(message)
        search, target = self._searches.pop(name, _Search()), self._recogniser_for(name).target
        left = [candidate_from(each, self._shots) for each in message.get("waiting", [])]
        if not self._same_recogniser(name):
            examined = [verdict.candidate.hypothesis for verdict in search.verdicts]
            left = [
                Candidate(each) for each in search.proposed if not any(_same_place(each, e) for e in examined)
            ]
        if not self._searches:
            self._shots.clear()
        verdicts = search.verdicts + [waiting(each, odds, target) for each in left]
        evidence = Evidence(verdicts, message.get("missed", 0), gap, message.get("doubt"))
        return SearchResult(
            **vars(answer(evidence, self.header["find_all"], odds.confidence)),
            target=name,
            evidence=evidence,
            saccades=message["saccades"],
            elapsed_s=message["elapsed_s"],
            mounts=mounts_from(self.header["mounts"]),
            zones=[(zone, Region(**region)) for zone, region in self.header.get("zones", [])],
        )


def _same_place(a: Hypothesis, b: Hypothesis) -> bool:
    return a.place.separation(b.place) < 0.5
