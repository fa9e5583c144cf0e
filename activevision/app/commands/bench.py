"""`activevision bench`."""

import json
from pathlib import Path

from activevision.app.bench import coates, find, photos, speed
from activevision.app.bench.settings import Settings
from activevision.app.targets import load_recogniser

BENCHMARKS = {
    "find": find.run,
    "find-vapix": find.run_through_vapix,
    "coates": coates.run,
    "photos": photos.run,
    "speed": speed.run,
}


def run(
    name: str,
    data: Path | None,
    seed: int,
    rooms: int | None,
    tuning: bool,
    json_output: bool,
    out: Path | None,
) -> int:
    settings = Settings(load_recogniser("hammer"), data, seed, rooms, out, "tuning" if tuning else "test")
    figures = {
        key: round(value, 4) if isinstance(value, float) else value
        for key, value in BENCHMARKS[name](settings).items()
    }
    print(
        json.dumps(figures)
        if json_output
        else "\n".join(f"{key:<32}{value}" for key, value in figures.items())
    )
    return 0
