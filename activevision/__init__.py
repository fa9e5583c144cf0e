"""Point pan-tilt-zoom cameras at a room and find an object in it. docs/python.md describes these names."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from activevision.app.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """On first use, so that the command starts quickly."""
    if name == "__all__" or name[0].isupper() or name in ("find_object", "load_recogniser", "open_cameras"):
        return getattr(importlib.import_module("activevision.app.api"), name)
    raise AttributeError(f"module 'activevision' has no attribute {name!r}")
