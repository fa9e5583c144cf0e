"""A search's result as JSON and in words."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from activevision.behaviours.findings import SearchResult
from activevision.defaults import UNKNOWN_SIZE_M
from activevision.geometry.frames import Mount
from activevision.geometry.region import Zones
from activevision.memory.things import Verdict
from activevision.recognition.sighting import Hypothesis

EXIT_STATUS = {"incomplete": 3, "unsure": 4, "absent": 1, "found": 0}  # of several, the first here counts
MOST_DOUBTFUL = 3  # in words
WORTH_TELLING = 0.5  # beside a find, only a doubtful one that is likelier than this is mentioned in words


def percent(probability: float) -> str:
    """No detector has earned the right to say 100%."""
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def describe(
    hypothesis: Hypothesis, mounts: Mapping[str, Mount], zones: Zones, image: Path | None = None
) -> dict[str, Any]:
    lead = hypothesis.sightings[0]
    mount = mounts[lead.shot.camera]
    # A stereo head's eyes sit beside the axes of its neck, which matters at close range.
    range_m = 1.0 if hypothesis.position_m is None else math.dist(hypothesis.position_m, lead.origin_m)
    pan_rad, tilt_rad = mount.aim(lead.origin_m + range_m * lead.ray - mount.position_m)
    first = next(iter(mounts.values()))
    angles = first.aim(hypothesis.likely_point_m(UNKNOWN_SIZE_M) - first.position_m)
    return {
        "probability": min(round(hypothesis.probability, 4), 0.9999),
        "position_m": None if hypothesis.position_m is None else hypothesis.position_m.round(3).tolist(),
        "camera": lead.shot.camera,
        "pan_deg": round(math.degrees(pan_rad), 2),
        "tilt_deg": round(math.degrees(tilt_rad), 2),
        "zone": next((name for name, zone in zones if zone.contains(*angles)), None),
        "image": image and str(image),
    }


def as_json(result: SearchResult, images: Mapping[Verdict, Path]) -> dict[str, Any]:
    def described(verdicts: Sequence[Verdict]) -> list[dict[str, Any]]:
        return [describe(each.hypothesis, result.mounts, result.zones, images.get(each)) for each in verdicts]

    return {
        "status": result.status,
        "target": result.target,
        "reason": result.reason,
        "saccades": result.saccades,
        "elapsed_s": round(result.elapsed_s, 2),
        "objects": described(result.objects),
        "doubtful": described(result.doubtful),
        "rejected": described(result.rejected),
    }


def exit_status(results: Sequence[SearchResult]) -> int:
    statuses = {result.status for result in results}
    return next((code for status, code in EXIT_STATUS.items() if status in statuses), 0)


def whereabouts(described: Mapping[str, Any]) -> str:
    place = "pan {pan_deg:.1f}°, tilt {tilt_deg:.1f}° from {camera}".format_map(described)
    if described["position_m"] is not None:
        place = "x {:.2f} m, y {:.2f} m, z {:.2f} m".format(*described["position_m"]) + f" ({place})"
    return f"{place}, in {described['zone']}" if described["zone"] else place


def found_line(target: str, described: Mapping[str, Any]) -> str:
    return f"Found {target} at {whereabouts(described)}, probability {percent(described['probability'])}."


def other_lines(result: SearchResult, images: Mapping[Verdict, Path]) -> list[str]:
    """All of the answer but its finds."""
    lines = {
        "found": [],
        "absent": [f"Absent: no {result.target} in the search region."],
        "unsure": [f"Unsure about {result.target}: {result.reason}."],
        "incomplete": [f"Incomplete search for {result.target}: {result.reason}."],
    }[result.status]
    for each in as_json(result, images)["doubtful"][:MOST_DOUBTFUL]:
        if result.status != "found" or each["probability"] > WORTH_TELLING:
            picture = f": {each['image']}" if each["image"] else "."
            lines.append(
                f"  Perhaps at {whereabouts(each)}, probability {percent(each['probability'])}{picture}"
            )
    return lines


def in_words(result: SearchResult) -> list[str]:
    return [found_line(result.target, each) for each in as_json(result, {})["objects"]] + other_lines(
        result, {}
    )


def effort_line(result: SearchResult) -> str:
    return (
        f"Saccades: {result.saccades}. Time: {result.elapsed_s:.1f} s."
        f" Candidates turned down: {len(result.rejected)}."
    )
