"""`activevision bench`."""

import importlib
import json

from activevision.bench.settings import Settings


def run(name: str, settings: Settings, json_output: bool) -> int:
    """`find-vapix` is the function `run_vapix` of the module `find`."""
    module, dash, variant = name.partition("-")
    benchmark = getattr(
        importlib.import_module(f"activevision.bench.{module}"), f"run{dash and '_'}{variant}"
    )
    figures = {
        key: round(value, 4) if isinstance(value, float) else value
        for key, value in benchmark(settings).items()
    }
    print(
        json.dumps(figures)
        if json_output
        else "\n".join(f"{key:<32}{value}" for key, value in figures.items())
    )
    return 0
