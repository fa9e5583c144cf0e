"""`activevision run find-object`."""

import json
from pathlib import Path

from activevision.app.recognisers import load_recogniser
from activevision.app.report.writer import Report
from activevision.app.results import as_json, in_words
from activevision.app.rigs import find_rig
from activevision.app.searching import search
from activevision.app.terminal import progress_console, search_progress

EXIT_STATUS = {"found": 0, "absent": 1, "incomplete": 3}


def run(
    target: str,
    *,
    rig_name: str | None,
    scenario: Path | None,
    seed: int | None,
    detector: str,
    find_all: bool,
    timeout_s: float | None,
    real_time: bool,
    json_output: bool,
    out: Path | None,
) -> int:
    rig = find_rig(rig_name, scenario, seed)
    recogniser = load_recogniser(target, detector, rig.teacher)
    report = Report(out, recogniser.target, rig.description) if out else None
    progress_console.print(
        f"Looking for {recogniser.target.name} with the {recogniser.name} detector, using {rig.description}."
    )
    with search_progress() as show:
        listeners = [show, report.note] if report else [show]
        result = search(
            rig, recogniser, find_all=find_all, timeout_s=timeout_s, real_time=real_time, listeners=listeners
        )
    images = report.write(result) if report else {}
    print(json.dumps(as_json(result, images)) if json_output else "\n".join(in_words(result)))
    if json_output and result.unfinished:
        progress_console.print(f"Incomplete: {result.unfinished}.")
    if report:
        progress_console.print(f"Report: {report.path}")
    return EXIT_STATUS[result.status]
