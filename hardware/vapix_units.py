"""VAPIX's replies and its zoom scale, which the driver and the emulator share."""

import math
from contextlib import suppress

from activevision.geometry.lens import magnification, magnified

CONTROL_PATH, VIDEO_PATH = "/axis-cgi/com/ptz.cgi", "/axis-cgi/mjpg/video.cgi"
LAST_OPTICAL_STEP = 9999


def numbers_in(reply: str) -> dict[str, float]:
    """The numeric `key=value` lines, by lower-case key. Any key may be missing."""
    numbers = {}
    for line in reply.splitlines():
        key, _, value = line.partition("=")
        with suppress(ValueError):
            if math.isfinite(number := float(value)):
                numbers[key.strip().lower()] = number
    return numbers


def hfov_at(step: float, widest_rad: float, narrowest_rad: float) -> float:
    """Steps are taken as linear in magnification, as in AXIS's documented example."""
    ratio = magnification(widest_rad, narrowest_rad)
    return magnified(widest_rad, 1 + (ratio - 1) * (max(step, 1) - 1) / (LAST_OPTICAL_STEP - 1))


def step_for(hfov_rad: float, widest_rad: float, narrowest_rad: float) -> int:
    span = magnification(widest_rad, narrowest_rad) - 1
    return (
        max(1 + round((magnification(widest_rad, hfov_rad) - 1) / span * (LAST_OPTICAL_STEP - 1)), 1)
        if span
        else 1
    )
