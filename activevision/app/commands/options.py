"""The options that the `run` commands share. It imports nothing heavy, so that `--help` stays quick."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from activevision.defaults import CONFIDENCE

VIEW_PORT = 8765

Detector = Annotated[
    str, Option(help="auto, boosted, exemplar, neural, boosted+neural, exemplar+neural, or module:name.")
]
Seed = Annotated[int | None, Option(min=0, help="Makes a new simulated room.")]
Scenario = Annotated[
    Path | None, Option(help="A scenario file, or a built-in one's name, to take the room from.")
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of words.")]
Data = Annotated[
    Path | None, Option(help="A folder of meshes, textures and photos to use beside the built-in objects.")
]


@dataclass(frozen=True)
class RunOptions:
    rig: Annotated[
        str | None,
        Option(help="ptz, ptz-pair or stereo-head (simulated), a rig file, a camera's URL, or a photograph."),
    ] = None
    scenario: Scenario = None
    seed: Seed = None
    detector: Detector = "auto"
    timeout_s: Annotated[
        float | None, Option("--timeout", min=0.001, help="Stop after this many seconds of camera time.")
    ] = None
    confidence: Annotated[
        float, Option(min=0.5, max=0.999, help="How sure an answer must be to be found or absent.")
    ] = CONFIDENCE
    most_saccades: Annotated[
        int | None,
        Option("--max-saccades", min=1, help="For each search. Default: no limit."),
    ] = None
    real_time: Annotated[bool, Option("--real-time", help="Run a simulated rig on the wall clock.")] = False
    json_output: Json = False
    out: Annotated[Path | None, Option(help="A folder for the report and the pictures.")] = None
    record: Annotated[Path | None, Option(help="Record the run to this MCAP file.")] = None
    keep_mb: Annotated[
        float, Option(min=1, help="The most disk for the recording, and for the events' pictures.")
    ] = 2000
    view: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="[PORT]", help=f"Serve the live page; on {VIEW_PORT} by default."),
    ] = None
    listen: Annotated[
        str, Option(help="The live page's address. Any but loopback needs ACTIVEVISION_TOKEN.")
    ] = "127.0.0.1"
    webhook: Annotated[str | None, Option(metavar="URL", help="Post each event there, as JSON.")] = None
    mqtt: Annotated[
        str | None, Option(metavar="URL", help="Publish each event to mqtt://[USER@]HOST[:PORT][/TOPIC].")
    ] = None


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer each field of the command's first parameter as an option of its own."""
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type)
        for f in fields(RunOptions)
    ]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        command(RunOptions(**{each.name: values.pop(each.name) for each in shared}), **values)

    vars(gathered)["__signature__"] = inspect.Signature([*own, *shared])
    gathered.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
    return gathered


def with_default_port(arguments: list[str]) -> list[str]:
    """typer has no options whose value may be left out."""
    following = [*arguments[1:], ""]
    return [
        f"--view={VIEW_PORT}" if word == "--view" and not after.isdecimal() else word
        for word, after in zip(arguments, following, strict=False)
    ]
