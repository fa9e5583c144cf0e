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
    "stuck-position": "onvif",
    "squeezed": "onvif",
    "late-video": "onvif",
    "resizes": "vapix",
    "udp-only": "onvif",
    "rtsps": "onvif",
    "https-only": "vapix",
    "https-redirect": "onvif",
    "media2-only": "onvif",
    "h265": "onvif",
    "two-lenses": "onvif",
    "optional-stalls": "onvif",
    "optional-hangs-up": "onvif",
    "optional-missing": "onvif",
    "optional-garbled": "onvif",
    "other-port": "onvif",
    "locks-account": "onvif",
    "no-challenge": "onvif",
    "image-flip": "visca",
    "one-speed": "visca",
}
OPTIONAL = {"optional-stalls", "optional-hangs-up", "optional-missing", "optional-garbled"}
# What each protocol can show besides its own.
_ANY = {"stuck-position", "squeezed", "late-video", "resizes"}
_WEB = _ANY | OPTIONAL | {"https-only", "https-redirect", "locks-account", "no-challenge"}
ALSO = {"vapix": _WEB, "onvif": _WEB, "visca": _ANY}
RTSP = {"udp-only", "rtsps", "h265"}
# These show only in continuous moves, so a camera that has one offers no other kind.
CONTINUOUS_ONLY = {"ignores-timeout", "refuses-timeout", "no-stop", "sign-only"}
CHEAP = "cheap"


def named(given: list[str], protocol: str) -> frozenset[str]:
    """From names or numbers."""
    by_number = {str(number): name for number, name in enumerate(QUIRKS, 1)}
    names = frozenset(by_number.get(each, each.lower()) for each in given)
    shown = {name for name in QUIRKS if QUIRKS[name] == protocol} | ALSO[protocol]
    if not names <= shown:
        known = [f"{number} {name}" for number, name in by_number.items() if name in shown]
        raise InputError(f"the {protocol} emulator has these quirks only: {', '.join(known)}")
    return names
