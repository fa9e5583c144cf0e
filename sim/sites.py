"""Where the cameras and the table stand in each layout of the room."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from activevision.arrays import Array
from activevision.geometry.lens import Lens
from activevision.geometry.region import Region

EYE_M = np.array([0.0, 0.45, 2.5])
WIDE = Lens(640, 480, math.radians(48))
REGION = Region((math.radians(-55), math.radians(62)), (math.radians(-45), math.radians(-12)))
TABLE_CENTRE_M = np.array([2.9, 0.2, 0.85])

Layout = Literal["workshop", "table", "table-top"]


@dataclass(frozen=True, eq=False)
class Site:
    eye_m: Array  # the first camera
    region: Region
    table_m: Array  # the centre of its top
    table_size_m: tuple[float, float]


_HIGH = Site(EYE_M, REGION, TABLE_CENTRE_M, (1.0, 2.8))
SITES: dict[Layout, Site] = {
    "workshop": _HIGH,
    "table": _HIGH,
    # As in Eklundh and Björkman: a head at a person's height, before a table that fills its wide view.
    "table-top": Site(
        np.array([0.0, 0.0, 1.45]),
        Region((math.radians(-22), math.radians(22)), (math.radians(-37), math.radians(-13))),
        np.array([1.45, 0.0, 0.75]),
        (0.7, 1.1),
    ),
}
