"""Ranges of pan and tilt, as rig and scenario files give them."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from activevision.app.rigs.toml_files import Table
from activevision.geometry.region import Region

Pan = Annotated[float, Field(ge=-360, le=360)]
Tilt = Annotated[float, Field(ge=-90, le=90)]
EVERYWHERE = Region.of_degrees((-180, 180), (-90, 90))


class SearchTable(Table):
    pan_deg: tuple[Pan, Pan] | None = None
    tilt_deg: tuple[Tilt, Tilt] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(span and span[0] > span[1] for span in (self.pan_deg, self.tilt_deg)):
            raise ValueError("write each range as [lowest, highest]; pan may run past 180, as in [150, 210]")
        return self

    def region(self, default: Region = EVERYWHERE) -> Region:
        return Region(_radians(self.pan_deg) or default.pan_rad, _radians(self.tilt_deg) or default.tilt_rad)


class ZoneTable(SearchTable):
    name: str


class Zoned(Table):
    zone: list[ZoneTable] = Field(default=[], max_length=200)
    no_look: list[SearchTable] = Field(default=[], max_length=50)


def _radians(pair_deg: tuple[float, float] | None) -> tuple[float, float] | None:
    return (math.radians(pair_deg[0]), math.radians(pair_deg[1])) if pair_deg else None
