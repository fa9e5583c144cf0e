"""A search's result as JSON and in words."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from activevision.behaviours.findings import SearchResult, Verdict
from activevision.geometry.frames import Mount
from activevision.recognition.sighting import Hypothesis


def percent(probability: float) -> str:
    """No detector has earned the right to say 100%."""
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def describe(
    hypothesis: Hypothesis, mounts: Mapping[str, Mount], image: Path | None = None
) -> dict[str, Any]:
    lead = hypothesis.sightings[0]
    mount = mounts[lead.shot.camera]
    # A stereo head's eyes sit beside the axes of its neck, which matters at close range.
    range_m = 1.0 if hypothesis.position_m is None else math.dist(hypothesis.position_m, lead.origin_m)
    pan_rad, tilt_rad = mount.aim(lead.origin_m + range_m * lead.ray - mount.position_m)
    return {
        "probability": min(round(hypothesis.probability, 4), 0.9999),
        "position_m": None if hypothesis.position_m is None else hypothesis.position_m.round(3).tolist(),
        "camera": lead.shot.camera,
        "pan_deg": round(math.degrees(pan_rad), 2),
        "tilt_deg": round(math.degrees(tilt_rad), 2),
        "image": image and str(image),
    }


def as_json(result: SearchResult, images: Mapping[Verdict, Path]) -> dict[str, Any]:
    return {
        "status": result.status,
        "target": result.target,
        "saccades": result.saccades,
        "elapsed_s": round(result.elapsed_s, 2),
        "objects": [
            describe(verdict.hypothesis, result.mounts, images.get(verdict)) for verdict in result.objects
        ],
        "rejected": [
            describe(verdict.hypothesis, result.mounts, images.get(verdict)) for verdict in result.rejected
        ],
    }


def whereabouts(described: Mapping[str, Any]) -> str:
    bearing = "pan {pan_deg:.1f}°, tilt {tilt_deg:.1f}° from {camera}".format_map(described)
    if described["position_m"] is None:
        return bearing
    return "x {:.2f} m, y {:.2f} m, z {:.2f} m".format(*described["position_m"]) + f" ({bearing})"


def in_words(result: SearchResult) -> list[str]:
    lines = [
        f"Found {result.target} at {whereabouts(described)}, probability {percent(described['probability'])}."
        for described in as_json(result, {})["objects"]
    ]
    if result.status == "absent":
        lines.append(f"Absent: no {result.target} in the search region.")
    if result.unfinished:
        lines.append(f"Incomplete: {result.unfinished}.")
    return [
        *lines,
        f"Saccades: {result.saccades}. Time: {result.elapsed_s:.1f} s."
        f" Candidates turned down: {len(result.rejected)}.",
    ]
