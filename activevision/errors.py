"""Errors that users see. Each message is one line with the cause and the remedy."""


class ActiveVisionError(Exception):
    exit_status = 2


class InputError(ActiveVisionError):
    """A file, name or option that the user can correct."""


class DeviceError(ActiveVisionError):
    """A camera failed or fell silent."""

    exit_status = 3
