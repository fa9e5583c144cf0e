"""The command line. Commands import their work when they run, so that `--help` answers at once."""

import io
import logging
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from activevision.app import process
from activevision.app.commands.options import (
    Data,
    Detector,
    Json,
    RunOptions,
    Scenario,
    Seed,
    with_default_port,
    with_run_options,
)
from activevision.errors import ActiveVisionError

app = typer.Typer(
    help="Point pan-tilt-zoom cameras at a room, ask for an object, and get where it is.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
behaviours = typer.Typer(help="Run a behaviour on real or simulated cameras.", no_args_is_help=True)
app.add_typer(behaviours, name="run")
targets = typer.Typer(help="List, remove, export and import what was taught or trained.")
app.add_typer(targets, name="targets")

Replace = Annotated[bool, Option("--replace", help="Overwrite a target of that name.")]
Target = Annotated[str, Option(help="What to look for, such as hammer.")]
Targets = Annotated[list[str], Option("--target", help="What to look for. Several share one pass.")]
Up = Annotated[
    Literal["y", "z"] | None, Option(help="The axis that points up in meshes. Default: y in glTF, else z.")
]
RealRig = Annotated[str, Option(help="A rig file, or a camera's URL.")]


@behaviours.command("find-object")
@with_run_options
def find_object(
    options: RunOptions,
    targets: Targets,
    find_all: Annotated[bool, Option("--all", help="Find every one, not just the first.")] = False,
) -> None:
    """Search until sure of one, or sure there is none."""
    from activevision.app.commands.find_object import run

    raise typer.Exit(run(options, targets, find_all))


@behaviours.command()
@with_run_options
def track(options: RunOptions, target: Target) -> None:
    """Find a target and follow it. Prints events as JSON lines."""
    from activevision.app.commands.keep_watching import track

    raise typer.Exit(track(options, target))


@behaviours.command()
@with_run_options
def watch(
    options: RunOptions,
    targets: Annotated[
        list[str] | None, Option("--target", help="Also search for this, between events.")
    ] = None,
) -> None:
    """Look at whatever moves unexpectedly. Prints events as JSON lines."""
    from activevision.app.commands.keep_watching import watch

    raise typer.Exit(watch(options, targets or []))


@behaviours.command()
@with_run_options
def patrol(
    options: RunOptions,
    targets: Targets,
    every: Annotated[str, Option(help="How often, such as 90s, 10m or 2h.")] = "10m",
    alert: Annotated[bool, Option("--watch", help="Also look at whatever moves.")] = False,
) -> None:
    """Search again and again, and report what appeared, moved or is gone, as JSON lines."""
    from activevision.app.commands.keep_watching import patrol

    raise typer.Exit(patrol(options, targets, every, alert))


@app.command()
def replay(
    file: Annotated[Path, Argument(help="A recording from `run --record`.")],
    detector: Annotated[str | None, Option(help="Another recogniser than the run's own.")] = None,
    json_output: Json = False,
    out: Annotated[Path | None, Option(help="A folder for the report and the close-ups.")] = None,
) -> None:
    """Run perception again on a recording."""
    from activevision.app.commands.find_object import replay

    raise typer.Exit(replay(file, detector, json_output, out))


@app.command()
def doctor(
    rig: Annotated[str, Option(help="A rig file, a camera's URL, or just [USER@]ADDRESS[:PORT].")],
    json_output: Json = False,
    out: Annotated[Path | None, Option(help="Write the rig file that works for this URL or address.")] = None,
) -> None:
    """Move each camera, and report what really works."""
    from activevision.app.commands.cameras import doctor

    raise typer.Exit(doctor(rig, json_output, out))


@app.command()
def calibrate(
    rig: RealRig,
    baseline_m: Annotated[
        float | None,
        Option(min=0, max=100, help="The distance between the first two cameras, if the rig file lacks it."),
    ] = None,
    json_output: Json = False,
) -> None:
    """Measure lenses, axes, delays and the cameras' relative pose, from the scene alone."""
    from activevision.app.commands.cameras import calibrate
    from activevision.app.rigs.choice import real_rig

    raise typer.Exit(calibrate(real_rig(rig), baseline_m, json_output))


@app.command()
def discover(
    host: Annotated[
        str | None, Option(metavar="HOST[:PORT]", help="Ask this one instead of the whole local network.")
    ] = None,
    wait: Annotated[float, Option(min=0.1, max=60, help="Seconds to listen for answers.")] = 3.0,
    json_output: Json = False,
) -> None:
    """List the ONVIF cameras that answer a probe."""
    from activevision.app.commands.cameras import discover

    raise typer.Exit(discover(host, wait, json_output))


@app.command()
def detect(
    images: Annotated[list[Path], Argument(help="Pictures, or folders of them.")],
    target: Target,
    detector: Detector = "auto",
    min_probability: Annotated[float, Option(min=0, max=1, help="Leave out anything less likely.")] = 0.5,
    json_output: Json = False,
    out: Annotated[Path | None, Option(help="A folder for annotated copies.")] = None,
) -> None:
    """Find a target in still pictures."""
    from activevision.app.commands.detect import run

    raise typer.Exit(run(target, images, detector, min_probability, json_output, out))


def _marker_sheet(path: Path | None) -> None:
    if path:
        from activevision.app.training.marker_sheet import write_marker_sheet

        write_marker_sheet(path)
        print(f"Print {path} at full size; it says what to do next.")
        raise typer.Exit


@app.command()
def train(
    name: Annotated[str, Argument(help="The class, as --target will name it.")],
    sources: Annotated[
        list[str], Argument(help="Meshes, green-screen photos or videos, folders of them, or builtin:KIND.")
    ],
    backgrounds: Annotated[
        list[Path] | None, Option(help="Photos, or a folder, of rooms without the object. May be repeated.")
    ] = None,
    data: Data = None,
    examples: Annotated[
        int, Option(min=1000, max=10**9, help="About how many examples to learn from.")
    ] = 120_000,
    up: Up = None,
    length_m: Annotated[
        float | None,
        Option(min=0.005, max=10, help="The object's longest side, if the meshes are not in metres."),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
    network: Annotated[
        bool, Option("--network", help="Add the network stage: better, slower, and needs PyTorch.")
    ] = False,
    tune_verifier: Annotated[
        bool,
        Option("--tune-verifier", help="Tune the verifier's last layers too: better, and needs PyTorch."),
    ] = False,
    cascade: Annotated[
        Path | None, Option(help="Keep this detector file's cascade, and train only its verifier.")
    ] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to do the work.")] = None,
    work: Annotated[
        Path | None, Option(help="Where to keep the examples meanwhile. A cluster must share it.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write the detector to this file instead of installing it.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite an earlier detector.")] = False,
    plot: Annotated[
        Path | None, Option(help="Also plot accuracy against the number of examples, to this PNG file.")
    ] = None,
    marker_sheet: Annotated[
        Path | None,
        Option(
            callback=_marker_sheet,
            is_eager=True,
            help="Write the sheet for green-screen captures (PDF) and stop.",
        ),
    ] = None,
) -> None:
    """Train a boosted detector for a class of objects."""
    from activevision.app.commands.train import gather_sources, run

    supply = gather_sources(name, sources, backgrounds or [], data, up, length_m)
    raise typer.Exit(
        run(
            name,
            supply,
            examples=examples,
            seed=seed,
            network=network,
            tune_verifier=tune_verifier,
            cascade=cascade,
            cluster=cluster,
            work=work,
            out=out,
            plot=plot,
            replace=replace,
        )
    )


@app.command()
def teach(
    name: Annotated[str, Argument(help="The object, as --target will name it.")],
    sources: Annotated[
        list[Path] | None, Argument(help="Photos with the object in the middle, a folder of them, or a mesh.")
    ] = None,
    rig: Annotated[str | None, Option(help="Show the object to this rig instead.")] = None,
    scenario: Scenario = None,
    views: Annotated[
        int, Option(min=1, max=24, help="How many sides to show to the rig, two seconds each.")
    ] = 6,
    up: Up = None,
    length_m: Annotated[float | None, Option(min=0.005, max=10, help="The object's longest side.")] = None,
    add: Annotated[
        bool, Option("--add", help="Add these views to an object that was taught before.")
    ] = False,
    replace: Replace = False,
    out: Annotated[Path | None, Option(help="Save a JPEG of what was cut out, to check it.")] = None,
) -> None:
    """Learn one particular object."""
    from activevision.app.commands.teach import run
    from activevision.app.rigs.choice import find_rig

    shown_to = find_rig(rig, scenario, None) if rig or scenario else None
    raise typer.Exit(
        run(
            name,
            sources or [],
            shown_to,
            views=views,
            up=up,
            length_m=length_m,
            add=add,
            replace=replace,
            out=out,
        )
    )


@targets.callback(invoke_without_command=True)
def _targets(context: typer.Context, json_output: Json = False) -> None:
    if not context.invoked_subcommand:
        list_targets(json_output)


@targets.command("list")
def list_targets(json_output: Json = False) -> None:
    """Show every target that is stored or ships."""
    from activevision.app.commands.targets import show

    show(json_output)


@targets.command()
def remove(names: list[str]) -> None:
    """Forget targets."""
    from activevision.app.commands.targets import remove

    remove(names)


@targets.command()
def export(
    name: str, file: Path, replace: Annotated[bool, Option("--replace", help="Overwrite the file.")] = False
) -> None:
    """Write a target to a file that another machine can import."""
    from activevision.app.commands.targets import export

    export(name, file, replace)


@targets.command("import")
def import_(
    file: Path,
    name: Annotated[str | None, Option(help="Store it under another name.")] = None,
    replace: Replace = False,
) -> None:
    """Store an exported target."""
    from activevision.app.commands.targets import import_

    import_(file, name, replace)


@app.command()
def scenario(
    files: Annotated[
        list[Path] | None, Argument(help="Files, folders or built-in names. Default: all built-in ones.")
    ] = None,
    seed: Seed = None,
) -> None:
    """Run scripted scenarios against their expectations."""
    from activevision.app.commands.scenario import run

    raise typer.Exit(run(files or [], seed))


@app.command()
def emulate(
    protocol: Literal["vapix", "onvif", "visca"],
    rig: Annotated[str | None, Option(help="ptz or ptz-pair.")] = None,
    scenario: Scenario = None,
    seed: Seed = None,
    port: Annotated[
        int, Option(min=0, max=65535, help="The first camera's port. Default: any free one.")
    ] = 0,
    login: Annotated[
        Literal["none", "basic", "digest", "token"],
        Option(help="Ask for user root and the password in CAMERA_PASSWORD."),
    ] = "none",
    quirks: Annotated[
        list[str] | None, Option("--quirk", help="Misbehave in this way, by name or number. May be repeated.")
    ] = None,
    cheap: Annotated[
        bool, Option("--cheap", help="Timed moves only, slow, with coasting and no position.")
    ] = False,
    framing: Annotated[Literal["sony", "udp", "tcp"], Option(help="For VISCA.")] = "sony",
) -> None:
    """Serve the simulator as network cameras on loopback, and print their rig file."""
    from activevision.app.commands.emulate import run
    from activevision.app.rigs.choice import chosen_scenario

    room = chosen_scenario(rig, scenario, seed)
    raise typer.Exit(
        run(protocol, room, port=port, scheme=login, quirk_names=quirks or [], cheap=cheap, framing=framing)
    )


@app.command()
def bench(
    name: Literal[
        "find",
        "find-vapix",
        "coates",
        "coates-rough",
        "photos",
        "eklundh",
        "fixation",
        "middlebury",
        "exemplars",
        "calibration",
        "quirks",
        "search",
        "panoramas",
        "pursuit",
        "patrol",
        "speed",
        "scale",
    ],
    data: Data = None,
    seed: Annotated[int, Option(min=0, help="Makes all rooms new.")] = 0,
    rooms: Annotated[int | None, Option(min=1, help="How many rooms, if not the usual number.")] = None,
    tuning: Annotated[
        bool, Option("--tuning", help="Use the tuning hammers and rooms, and leave the test ones unseen.")
    ] = False,
    detector: Detector = "auto",
    json_output: Json = False,
    out: Annotated[Path | None, Option(help="A folder for plots.")] = None,
) -> None:
    """Measure accuracy or speed."""
    from activevision.app.commands.bench import run
    from activevision.bench.settings import Settings

    raise typer.Exit(
        run(name, Settings(data, seed, rooms, out, "tuning" if tuning else "test", detector), json_output)
    )


@app.command()
def fit(
    data: Annotated[Path, Option(help="The folder of meshes, textures and photos.")],
    out: Annotated[Path, Option(help="The file to write; the package's is recognition/fitted.json.")],
    detectors: Annotated[
        list[str] | None, Option("--detector", help="Fit only this one's numbers. May be repeated.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Makes all rooms new.")] = 0,
    rooms: Annotated[int | None, Option(min=1, help="The most trials of each kind.")] = None,
    work: Annotated[
        Path | None, Option(help="Keep finished trials in this folder, and resume from it.")
    ] = None,
) -> None:
    """Derive the numbers that turn scores into probabilities, from whole tuning searches."""
    from activevision.app.commands.fit import run
    from activevision.bench.settings import Settings

    raise typer.Exit(run(Settings(data, seed, rooms, None, "tuning"), detectors or [], work, out))


def main() -> None:
    process.interrupt_on_signals()
    sys.stderr = process.Discreet(sys.stderr, sys.argv[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("activevision").addHandler(logging.StreamHandler())
    logging.getLogger("activevision").setLevel(logging.INFO)
    try:
        app(with_default_port(process.without_stray_logins(sys.argv[1:])), prog_name="activevision")
    except ActiveVisionError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(
            f"{error.strerror or error}: {error.filename or 'output'};"
            f" check the path, its rights and the free space",
            2,
        )
    except MemoryError:
        _fail("out of memory; give a smaller input, or free some", 2)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        # Status 1 would read as "absent".
        _fail(f"internal error ({error!r}); run with PYTHONDEVMODE=1 for a traceback, and report it", 3)


def _fail(message: str, status: int) -> None:
    print("activevision:", *message.split(), file=sys.stderr)
    sys.exit(status)
