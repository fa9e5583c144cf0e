import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activevision.geometry.frames import Mount
from activevision.geometry.region import Region
from activevision.memory.grid import Grid

GRID = Grid(Region.of_degrees((-30, 40), (-80, -10)), Mount())
VALUES = np.random.default_rng(0).random(GRID.shape)


@given(st.integers(0, VALUES.size - 1), st.floats(0, 1), st.floats(0, 1))
def test_window_sums_are_the_sums_over_each_window(cell, across_rad, up_rad):
    window = GRID.window(cell, across_rad, up_rad)
    assert window.flat[cell]
    assert GRID.window_sums(VALUES, across_rad, up_rad).flat[cell] == pytest.approx(VALUES[window].sum())
