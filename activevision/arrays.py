"""Names for the arrays that cross module boundaries."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[Any]  # uint8, (height, width, 3), blue first
