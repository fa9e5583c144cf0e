"""VAPIX's replies and its zoom scale, which the driver and the emulator share."""

from contextlib import suppress

CONTROL_PATH, VIDEO_PATH, SNAPSHOT_PATH = (
    "/axis-cgi/com/ptz.cgi",
    "/axis-cgi/mjpg/video.cgi",
    "/axis-cgi/jpg/image.cgi",
)
PARAMETER_PATHS = {3: "/axis-cgi/param.cgi", 2: "/axis-cgi/view/param.cgi"}  # by version
ZOOM_STEPS = 9998  # optical ones, counted from 1


def values_in(reply: str) -> dict[str, str]:
    """The `key=value` lines, by the last part of the key in lower case. Any key may be missing."""
    lines = (line.partition("=") for line in reply.splitlines())
    return {key.strip().rpartition(".")[2].lower(): value.strip() for key, equals, value in lines if equals}


def span_deg(numbers: dict[str, float], axis: str, usual: tuple[float, float]) -> tuple[float, float]:
    """An axis's limits, unless no camera could have them."""
    low, high = numbers.get(f"min{axis}", usual[0]), numbers.get(f"max{axis}", usual[1])
    return (low, high) if -360 <= low <= high <= 360 else usual


def numbers_in(reply: str) -> dict[str, float]:
    numbers = {}
    for key, value in values_in(reply).items():
        with suppress(ValueError):
            if abs(number := float(value)) < 1e6:
                numbers[key] = number
    return numbers
