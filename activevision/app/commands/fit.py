"""`activevision fit`."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from activevision.bench.fitting.regressions import fit
from activevision.bench.fitting.trials import PLAN, traced, trials
from activevision.bench.settings import Settings
from activevision.errors import InputError
from activevision.recognition import fitted
from activevision.storage import replacing


def run(settings: Settings, detectors: Sequence[str], work: Path | None, out: Path) -> int:
    """The numbers of detectors that are left out are written as they are."""
    if unknown := set(detectors) - set(PLAN):
        raise InputError(f"there is nothing to fit for {min(unknown)!r}; use {', '.join(PLAN)}")
    if out.exists() and b'"weights"' not in out.read_bytes()[:100]:
        raise InputError(f"{out} exists and holds no fitted numbers; give another --out")
    planned = trials(settings, detectors or list(PLAN))
    with ExitStack() as stack:
        folder = work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        traces = [
            t for each in settings.across_cores(partial(traced, folder), planned, "Trials") for t in each
        ]
    derived = fit(traces)
    lines = (f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in sorted(fitted.table().items()))
    with replacing(out) as file:
        file.write(('{"weights": {\n' + ",\n".join(lines) + "\n}}\n").encode())
    for name in dict.fromkeys(trace.fitted for trace in traces if trace.fitted):
        statuses = Counter(trace.status for trace in traces if trace.fitted == name)
        print(f"{name}: {', '.join(f'{count} {status}' for status, count in statuses.items())}")
    print(f"Derived {sum(map(len, derived.values()))} numbers from {len(planned)} trials, and saved {out}.")
    return 0
