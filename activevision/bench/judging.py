"""Compares what was found with the simulator's truth."""

import numpy as np

from activevision.app.rigs.scenario_file import ExpectTable
from activevision.behaviours.findings import SearchResult
from activevision.geometry.frames import angle_between
from activevision.recognition.sighting import Hypothesis
from activevision.sim.scene import Thing

ON_TARGET = 0.35  # how far a ray may pass from an object's centre, in lengths of the object
FARTHEST_OFF_M = 0.5


def lies_on(hypothesis: Hypothesis, thing: Thing) -> bool:
    """Every camera's ray must hit it, at about its size: a hammer's head alone is not the hammer."""
    for sighting in hypothesis.sightings:
        offset_m = thing.centre_m - sighting.origin_m
        size_rad = thing.model.size_m.max() / np.linalg.norm(offset_m)
        if (
            angle_between(sighting.ray, offset_m) > ON_TARGET * size_rad
            or not 0.5 < sighting.size_rad / size_rad < 2
        ):
            return False
    return True


def error_m(hypothesis: Hypothesis, thing: Thing) -> float:
    """From the position or, if there is none, from the bearing's line."""
    if hypothesis.position_m is not None:
        return float(np.linalg.norm(hypothesis.position_m - thing.centre_m))
    lead = hypothesis.sightings[0]
    return float(np.linalg.norm(np.cross(lead.ray, thing.centre_m - lead.origin_m)))


def failures(result: SearchResult, expect: ExpectTable, things: list[Thing]) -> list[str]:
    """`things` are the true objects of the target's kind. Finding anything else is always a failure."""
    failed = []
    status = expect.status or {True: "found", False: "absent", None: result.status}[expect.found]
    if result.status != status:
        failed.append(f"expected {status}, got {result.status}")
    if expect.count is not None and len(result.objects) != expect.count:
        failed.append(f"expected {expect.count} objects, got {len(result.objects)}")
    for verdict in result.objects:
        # With worn motors a true bearing is off by degrees, and the scenario says how much it allows.
        errors_m = [
            error
            for thing in things
            if (error := error_m(verdict.hypothesis, thing)) <= (expect.max_error_m or 0)
            or lies_on(verdict.hypothesis, thing)
        ]
        if not errors_m:
            failed.append(f"found something that is no {result.target}")
        elif min(errors_m) > (FARTHEST_OFF_M if expect.max_error_m is None else expect.max_error_m):
            failed.append(f"the position is {min(errors_m):.3f} m off")
    if expect.max_saccades is not None and result.saccades > expect.max_saccades:
        failed.append(f"took {result.saccades} saccades, over {expect.max_saccades}")
    if expect.max_elapsed_s is not None and result.elapsed_s > expect.max_elapsed_s:
        failed.append(f"took {result.elapsed_s:.1f} s, over {expect.max_elapsed_s:g}")
    return failed
