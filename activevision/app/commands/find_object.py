"""`activevision run find-object`, and `replay`, which ends in the same way."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from activevision.app.commands.options import RunOptions
from activevision.app.commands.session import Context, Session
from activevision.app.output.report.writer import Report
from activevision.app.output.results import as_json, in_words
from activevision.app.output.terminal import progress_console, search_progress
from activevision.app.recognisers import load_recogniser
from activevision.app.targets import file_stem
from activevision.behaviours.find_object import find_objects
from activevision.behaviours.findings import SearchResult
from activevision.behaviours.notices import announce
from activevision.errors import InputError
from activevision.runtime.protocols import Recogniser

EXIT_STATUS = {"found": 0, "absent": 1, "incomplete": 3}


def _tell(result: SearchResult, report: Report | None, json_output: bool) -> int:
    images = report.write(result) if report else {}
    print(json.dumps(as_json(result, images)) if json_output else "\n".join(in_words(result)), flush=True)
    if json_output and result.unfinished:
        progress_console.print(f"Incomplete: {result.unfinished}.")
    if report:
        progress_console.print(f"Report: {report.path}")
    return EXIT_STATUS[result.status]


def run(options: RunOptions, targets: Sequence[str], find_all: bool) -> int:
    """With several targets, there is a result for each, and the exit status is the worst."""
    session = Session(options, targets)
    reports = [
        Report(
            options.out,
            each.target,
            session.rig.description,
            f"report-{file_stem(each.target.name)}" if index else "report",
        )
        if options.out
        else None
        for index, each in enumerate(session.recognisers)
    ]

    async def behaviour(context: Context) -> list[SearchResult]:
        results = await find_objects(context.system, context.request, context.events)
        await announce(results, context.notify)
        return results

    session.introduce("Looking for")
    with search_progress() as show:
        results = session.run(
            behaviour, find_all=find_all, listeners=[show, *(report.note for report in reports if report)]
        )
    return max(
        _tell(result, report, options.json_output) for result, report in zip(results, reports, strict=True)
    )


def replay(path: Path, detector: str | None, json_output: bool, out: Path | None) -> int:
    from activevision.app.output.recording.replay import Replay
    from activevision.app.output.recording.teaching import taught_in

    def recogniser_for(target: str) -> Recogniser:
        recorded = replayed.header["recognisers"].get(target, "auto")
        return load_recogniser(target, detector or recorded, partial(taught_in, replayed.header))

    if not path.is_file():
        raise InputError(f"there is no recording {path}; check the path")
    replayed = Replay(path, recogniser_for)
    reports: dict[str, Report] = {}
    statuses: list[int] = []
    for event in replayed.events():
        if isinstance(event, SearchResult):
            statuses.append(_tell(event, reports.pop(event.target, None), json_output))
        elif out and event.target:
            if event.target.name not in reports:
                number = len(statuses) + len(reports)
                reports[event.target.name] = Report(
                    out / f"search-{number + 1}" if number else out,
                    event.target,
                    f"a recording of {replayed.header['rig']}",
                )
            reports[event.target.name].note(event)
    if not statuses:
        progress_console.print("The recording holds no search.")
    return max(statuses, default=0)
