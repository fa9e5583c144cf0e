"""Progress on standard error. Users' text is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from activevision.app.output.results import percent
from activevision.behaviours.findings import Event, Surveyed
from activevision.memory.things import Verdict

progress_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def bars(transient: bool) -> Iterator[Progress]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed}/{task.total}"),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns,
        console=progress_console,
        transient=transient,
        redirect_stdout=False,
        disable=not progress_console.is_terminal,
    ) as progress:
        yield progress


@contextmanager
def search_progress() -> Iterator[Callable[[Event], None]]:
    with bars(transient=True) as progress:
        task = progress.add_task("Wide views", total=1)

        def show(event: Event) -> None:
            if isinstance(event, Surveyed):
                progress.update(task, completed=min(event.done, event.total), total=event.total)
                view = (
                    "closer view"
                    if event.closer
                    else f"wide view {event.done} of {max(event.done, event.total)}"
                )
                best = max((hypothesis.probability for hypothesis in event.seen.hypotheses), default=0)
                progress_console.print(f"  {view}: best {event.target.name} {percent(best)}")
            elif isinstance(event, Verdict) and event.target:
                progress_console.print(
                    f"  {event.target.name}? {event.reason} ({percent(event.hypothesis.probability)})"
                )

        yield show


@contextmanager
def step_progress() -> Iterator[Callable[[str, int], Callable[[int], None]]]:
    """A bar for each step; a line for each where there is no terminal."""
    with bars(transient=False) as progress:

        def start(description: str, total: int) -> Callable[[int], None]:
            if progress.disable:
                progress_console.print(description)
            task = progress.add_task(description, total=total)
            return lambda count: progress.advance(task, count)

        yield start
