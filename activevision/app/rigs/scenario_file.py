"""The scenario file: a room, what happens in it, the searches, and what they should find."""

import importlib.resources
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from activevision.app.rigs.toml_files import Table, read_toml
from activevision.app.rigs.zones import SearchTable, Zoned
from activevision.app.targets import canonical
from activevision.defaults import CONFIDENCE
from activevision.errors import InputError
from activevision.sim.mesh_files import Up
from activevision.sim.sites import Layout

BUILT_IN = Path(str(importlib.resources.files("activevision.scenarios")))
Metres = Annotated[float, Field(ge=-100, le=100)]
Byte = Annotated[int, Field(ge=0, le=255)]
Position = Annotated[tuple[Metres, ...], Field(min_length=2, max_length=3)]


class HeadTable(Table):
    speed_deg_s: float | None = Field(default=None, ge=10, le=1000)
    backlash_deg: float | None = Field(default=None, ge=0, le=10)
    pointing_error_deg: float | None = Field(default=None, ge=0, le=10)
    video_delay_s: float | None = Field(default=None, ge=0, le=10)
    frame_hz: float | None = Field(default=None, ge=1, le=60)
    noise: float | None = Field(default=None, gt=0, le=50)


class ObjectTable(Table):
    name: str
    kind: str = "hammer"
    shape: str | None = None
    style: str | None = None
    colour: tuple[Byte, Byte, Byte] | None = None
    teach: bool = False
    mesh: Path | None = None
    up: Up | None = None
    length_m: float | None = Field(default=None, gt=0.005, le=10)
    position_m: Position | None = None
    yaw_deg: float = 0.0


class EventTable(Table):
    action: Literal["move", "remove", "occlude", "dim", "knock", "shuttle", "outage"]
    at_s: float = Field(default=0.0, ge=0)
    search: int = Field(default=1, ge=1)  # the one from whose start `at_s` counts
    object: str | None = None
    position_m: Position | None = None
    camera: str | None = None
    level: float | None = Field(default=None, ge=0, le=4)
    seconds: float | None = Field(default=None, gt=0)
    turn_deg: tuple[float, float, float] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {
            "move": ("object", "position_m"),
            "dim": ("level",),
            "knock": ("turn_deg",),
            "shuttle": ("object", "position_m", "seconds"),
            "outage": ("seconds",),
        }.get(self.action, ("object",))
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"add {' and '.join(missing)}, which {self.action!r} needs")
        return self


class ExpectTable(Table):
    found: bool | None = None
    status: Literal["found", "absent", "unsure", "incomplete"] | None = None
    count: int | None = None
    max_saccades: int | None = None
    max_error_m: float | None = None
    max_elapsed_s: float | None = None


class SearchStep(Table):
    target: str
    detector: str = "auto"
    all: bool = False
    confidence: float = Field(default=CONFIDENCE, ge=0.5, le=0.999)
    timeout_s: float | None = Field(default=None, gt=0)
    expect: ExpectTable = ExpectTable()


class Scenario(Zoned):
    description: str = ""
    rig: Literal["ptz", "ptz-pair", "stereo-head"] = "ptz-pair"
    seed: int = Field(default=0, ge=0)
    room: Layout = "workshop"
    clutter: int = Field(default=90, ge=0, le=1000)
    region: SearchTable = SearchTable()
    head: HeadTable = HeadTable()
    object: list[ObjectTable] = Field(default=[], max_length=200)
    event: list[EventTable] = Field(default=[], max_length=200)
    search: list[SearchStep] = Field(default=[], max_length=200)

    @property
    def taught(self) -> dict[str, ObjectTable]:
        """By target. Of several of one kind, the first is taught."""
        return {canonical(table.kind): table for table in reversed(self.object) if table.teach}

    def events_of(self, search: int) -> list[EventTable]:
        """In order of time."""
        return sorted((event for event in self.event if event.search == search), key=lambda event: event.at_s)

    @model_validator(mode="after")
    def _references(self) -> Self:
        names = [thing.name for thing in self.object]
        if len(set(names)) < len(names):
            raise ValueError("two objects have the same name; rename one")
        for event in self.event:
            if event.object is not None and event.object not in names:
                raise ValueError(
                    f"an event names the unknown object {event.object!r}; objects: {', '.join(names)}"
                )
            if event.search > max(len(self.search), 1):
                raise ValueError(f"an event belongs to search {event.search}, which is not there; add it")
        return self


def built_in_scenarios() -> list[Path]:
    return sorted(BUILT_IN.glob("*.toml"))


def read_scenario(path: Path) -> Scenario:
    """A file, or the name of a built-in scenario. Mesh paths count from the file's folder."""
    if not path.is_file():
        by_name = {built_in.stem: built_in for built_in in built_in_scenarios()}
        if str(path) not in by_name:
            raise InputError(f"there is no scenario file {path}; built-in ones: {', '.join(by_name)}")
        path = by_name[str(path)]
    scenario = read_toml(path, Scenario)
    folder = path.absolute().parent  # a recording keeps these paths, and may be replayed from elsewhere
    objects = [o.model_copy(update={"mesh": folder / o.mesh}) if o.mesh else o for o in scenario.object]
    return scenario.model_copy(update={"object": objects})
