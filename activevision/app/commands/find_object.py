"""`activevision run find-object`, and `replay`, which ends in the same way."""

import json
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from activevision.app.commands.options import RunOptions
from activevision.app.commands.session import Context, Session
from activevision.app.output.report.writer import Report
from activevision.app.output.results import (
    as_json,
    describe,
    effort_line,
    exit_status,
    found_line,
    other_lines,
)
from activevision.app.output.terminal import progress_console, search_progress
from activevision.app.recognisers import load_recogniser
from activevision.app.targets import file_stem
from activevision.behaviours.findings import Event, SearchResult
from activevision.behaviours.notices import find_and_tell
from activevision.errors import InputError
from activevision.memory.things import Verdict
from activevision.recognition.protocols import Recogniser
from activevision.runtime.system import System


def _tell(
    result: SearchResult, report: Report | None, json_output: bool, told: Collection[Verdict] = ()
) -> None:
    """Finds that were `told` when they were confirmed are not put in words again."""
    images = report.write(result) if report else {}
    described = as_json(result, images)
    if json_output:
        print(json.dumps(described), flush=True)
        if result.reason:
            progress_console.print(other_lines(result, images)[0])
    else:
        finds = zip(result.objects, described["objects"], strict=True)
        lines = [found_line(result.target, each) for verdict, each in finds if verdict not in told]
        print(*lines, *other_lines(result, images), effort_line(result), sep="\n", flush=True)
    if report:
        progress_console.print(f"Report: {report.path}")
    elif result.doubtful and not result.objects:
        progress_console.print("Add --out DIR to get the pictures of these places.")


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

    results: list[SearchResult] = []
    told: list[Verdict] = []
    systems: list[System] = []

    def tell_find(event: Event) -> None:
        if isinstance(event, Verdict) and event.accepted and event.target:
            line = found_line(
                event.target.name, describe(event.hypothesis, systems[0].mounts, systems[0].zones)
            )
            if options.json_output:  # standard output holds only the results
                progress_console.print(line)
            else:
                print(line, flush=True)
            told.append(event)

    async def behaviour(context: Context) -> None:
        systems.append(context.system)
        await find_and_tell(context.system, context.request, context.events, context.notify, results.extend)

    session.introduce("Looking for")
    try:
        with search_progress() as show:
            listeners = [show, tell_find, *(report.note for report in reports if report)]
            session.run(behaviour, find_all=find_all, listeners=listeners)
    finally:  # what was found before Ctrl-C is not lost
        for result, report in zip(results, reports, strict=False):
            _tell(result, report, options.json_output, told)
    return exit_status(results)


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
    results: list[SearchResult] = []
    for event in replayed.events():
        if isinstance(event, SearchResult):
            results.append(event)
            _tell(event, reports.pop(event.target, None), json_output)
        elif out and event.target:
            if event.target.name not in reports:
                number = len(results) + len(reports)
                reports[event.target.name] = Report(
                    out / f"search-{number + 1}" if number else out,
                    event.target,
                    f"a recording of {replayed.header['rig']}",
                )
            reports[event.target.name].note(event)
    if not results:
        progress_console.print("The recording holds no search.")
    return exit_status(results)
