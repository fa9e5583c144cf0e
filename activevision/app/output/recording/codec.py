"""What a search saw and decided, as plain JSON values and back. Pictures go by number.

Keys that are read with `get` are missing from the earliest recordings.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import Mount
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.memory.things import Candidate
from activevision.planning.aiming import Aim
from activevision.planning.examination import CloseLook
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Shot, Sighting

FORMAT_VERSION = 1
Json = dict[str, Any]
Number = Callable[[Shot], int]
Shots = Mapping[int, Shot]


def plain(value: Any) -> Any:
    """For `json.dumps`: NumPy's arrays and numbers."""
    return value.tolist()


def _array(value: list[Any] | None) -> Array | None:
    return None if value is None else np.array(value, float)


def view_from(value: Json) -> View:
    return View(Lens(**value["lens"]), np.array(value["position_m"]), np.array(value["world_from_camera"]))


def mounts_from(value: Json) -> dict[str, Mount]:
    return {
        name: Mount(np.array(mount["position_m"]), np.array(mount["world_from_mount"]))
        for name, mount in value.items()
    }


def candidate_to(candidate: Candidate, number: Number) -> Json:
    hypothesis = candidate.hypothesis
    sightings = [
        {
            "shot": number(s.shot),
            **{
                key: getattr(s.detection, key)
                for key in ("log_odds", "box_px", "centre_px", "size_px", "axis_rad")
            },
        }
        for s in hypothesis.sightings
    ]
    return {
        "cue": candidate.cue,
        "salience": candidate.salience,
        "rank": candidate.rank,
        "log_odds": hypothesis.log_odds,
        "position_m": hypothesis.position_m,
        "sightings": sightings,
    }


def candidate_from(value: Json, shots: Shots) -> Candidate:
    sightings = tuple(
        Sighting(
            shots[s["shot"]],
            Detection(
                s["log_odds"], np.array(s["box_px"]), np.array(s["centre_px"]), s["size_px"], s["axis_rad"]
            ),
        )
        for s in value["sightings"]
    )
    hypothesis = Hypothesis(sightings, value["log_odds"], _array(value["position_m"]))
    return Candidate(hypothesis, value["cue"], value.get("salience", 0), value.get("rank", 0))


def look_to(look: CloseLook, number: Number) -> Json:
    return {"shots": [number(shot) for shot in look.shots], "aims": [asdict(aim) for aim in look.aims]}


def look_from(value: Json, shots: Shots) -> CloseLook:
    aims = [
        Aim(np.array(aim["ray"]), aim["size_rad"], aim["doubt_rad"], aim.get("drift_rad", 0))
        for aim in value["aims"]
    ]
    return CloseLook([shots[number] for number in value["shots"]], aims)
