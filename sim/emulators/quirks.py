"""What real cameras get wrong, as switches. docs/cameras.md says what the drivers do about each."""

from activevision.errors import InputError

# In the order of their numbers, with the protocol that shows each.
QUIRKS = {
    "stays-moving": "onvif",
    "always-idle": "onvif",
    "ignores-timeout": "onvif",
    "refuses-timeout": "onvif",
    "no-stop": "onvif",
    "ignores-absolute": "onvif",
    "false-fov-space": "onvif",
    "sign-only": "onvif",
    "clock-offset": "onvif",
    "local-time": "onvif",
    "internal-address": "onvif",
    "bad-snapshot": "onvif",
    "drops-connections": "onvif",
    "basic-only": "vapix",
    "missing-keys": "vapix",
    "broken-mjpeg": "vapix",
    "fixed-reply-port": "visca",
    "sequence-one": "visca",
    "interleaved": "visca",
    "no-zero-speed": "visca",
}
# These show only in continuous moves, so a camera that has one offers no other kind.
CONTINUOUS_ONLY = {"ignores-timeout", "refuses-timeout", "no-stop", "sign-only"}
CHEAP = "cheap"


def named(given: list[str], protocol: str) -> frozenset[str]:
    """From names or numbers."""
    by_number = {str(number): name for number, name in enumerate(QUIRKS, 1)}
    names = frozenset(by_number.get(each, each.lower()) for each in given)
    if any(QUIRKS.get(name) != protocol for name in names):
        known = [f"{number} {name}" for number, name in by_number.items() if QUIRKS[name] == protocol]
        raise InputError(f"the {protocol} emulator has these quirks only: {', '.join(known)}")
    return names
