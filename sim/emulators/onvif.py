"""ONVIF, in the generic spaces that most cameras use."""

import base64
import hmac
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import Element

import numpy as np

from activevision.errors import DeviceError
from activevision.hardware.onvif.xml import (
    GENERIC,
    NAMESPACES,
    SPACES,
    TRANSLATION,
    Markup,
    envelope,
    parse,
    password_digest,
    tag,
    text,
)
from activevision.sim.emulators import onvif_media as media
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.login import USER
from activevision.sim.emulators.onvif_media import SNAPSHOT_PATH, STREAM_PATH, Fault, url
from activevision.sim.emulators.web import Reply, Request, challenge, motion_jpeg, spoilt

SOAP = "application/soap+xml; charset=utf-8"
SERVICE_PATHS = {
    "tds": "/onvif/device_service",
    "trt": "/onvif/media",
    "tr2": "/onvif/media2",
    "tptz": "/onvif/ptz",
}
DEFAULT_TIMEOUT_S, TOKEN_LIFE = 10.0, timedelta(seconds=5)
NOT_NEEDED = ("GetServices", "GetDeviceInformation", "GetSnapshotUri", "GetNodes")


def _clock(device: Device, as_told: bool) -> datetime:
    hours = -9000 * ("clock-offset" in device.quirks) + 2 * (as_told and "local-time" in device.quirks)
    return datetime.now(UTC) + timedelta(hours=hours)


def _token_is_good(device: Device, message: Element) -> bool:
    try:
        created, nonce = text(message, "Created"), base64.b64decode(text(message, "Nonce"))
        fresh = abs(datetime.fromisoformat(created) - _clock(device, False)) < TOKEN_LIFE
    except (ValueError, TypeError):
        return False
    digest = password_digest(nonce, created, device.login.password)
    return (
        fresh
        and text(message, "Username") == USER
        and hmac.compare_digest(text(message, "Password").encode(), digest.encode())
    )


def _date_and_time(device: Device, *_: object) -> list[Markup]:
    now = _clock(device, True)
    time = tag(
        "tt:Time", tag("tt:Hour", now.hour), tag("tt:Minute", now.minute), tag("tt:Second", now.second)
    )
    date = tag("tt:Date", tag("tt:Year", now.year), tag("tt:Month", now.month), tag("tt:Day", now.day))
    kind = tag("tt:DateTimeType", "Manual"), tag("tt:DaylightSavings", "false")
    return [tag("tds:SystemDateAndTime", *kind, tag("tt:UTCDateTime", time, date))]


def _services(device: Device, request: Request, _: Element) -> list[Markup]:
    version = tag("tds:Version", tag("tt:Major", 2), tag("tt:Minor", 4))
    return [
        tag(
            "tds:Service",
            tag("tds:Namespace", NAMESPACES[prefix]),
            tag("tds:XAddr", url(device, request, path)),
            version,
        )
        for prefix, path in SERVICE_PATHS.items()
        if prefix in ("tds", "tptz", *media.services(device))
    ]


def _capabilities(device: Device, request: Request, _: Element) -> list[Markup]:
    first, ptz = (tag("tt:XAddr", url(device, request, SERVICE_PATHS[prefix])) for prefix in ("trt", "tptz"))
    listed = (
        [tag("tt:Media", first, tag("tt:StreamingCapabilities"))] if "trt" in media.services(device) else []
    )
    return [tag("tds:Capabilities", *listed, tag("tt:PTZ", ptz))]


def _information(*_: object) -> list[Markup]:
    names = ("Manufacturer", "Model", "FirmwareVersion", "SerialNumber", "HardwareId")
    return [tag(f"tds:{name}", "Emulator") for name in names]


def _nodes(device: Device, *_: object) -> list[Markup]:
    def space(name: str, uri: str, *axes: str) -> Markup:
        low = 0 if name == "AbsoluteZoomPositionSpace" else -1
        return tag(
            f"tt:{name}",
            tag("tt:URI", uri),
            *(tag(f"tt:{axis}Range", tag("tt:Min", low), tag("tt:Max", 1)) for axis in axes),
        )

    lying = "false-fov-space" in device.quirks
    goals = [
        space("AbsolutePanTiltPositionSpace", GENERIC, "X", "Y"),
        space("AbsoluteZoomPositionSpace", f"{SPACES}ZoomSpaces/PositionGenericSpace", "X"),
    ] * (not lying)
    if "ignores-absolute" not in device.quirks:
        goals.append(
            space(
                "RelativePanTiltTranslationSpace",
                f"{SPACES}PanTiltSpaces/TranslationSpaceFov" if lying else TRANSLATION,
                "X",
                "Y",
            )
        )
    speeds = [
        space("ContinuousPanTiltVelocitySpace", f"{SPACES}PanTiltSpaces/VelocityGenericSpace", "X", "Y"),
        space("ContinuousZoomVelocitySpace", f"{SPACES}ZoomSpaces/VelocityGenericSpace", "X"),
    ]
    spaces = tag("tt:SupportedPTZSpaces", *goals * device.takes_goals, *speeds)
    return [
        tag(
            "tptz:PTZNode",
            spaces,
            tag("tt:MaximumNumberOfPresets", 0),
            tag("tt:HomeSupported", "false"),
            token="node",
        )
    ]


def _spans(device: Device) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each axis, and what 1 means on it."""
    spans = np.array([device.mechanism.pan_deg, device.mechanism.tilt_deg, (-1, 1)])
    return spans.mean(1), np.ptp(spans, axis=1) / 2


def _status(device: Device, *_: object) -> list[Markup]:
    middles, halves = _spans(device)
    told = device.told_position()
    x, y, zoom = (f"{value:.6f}" for value in ((told - middles) / halves if told else np.zeros(3)))
    moving = "stays-moving" in device.quirks or (device.moving() and "always-idle" not in device.quirks)
    position = [
        tag("tt:Position", tag("tt:PanTilt", x=x, y=y, space=GENERIC), tag("tt:Zoom", x=zoom))
    ] * device.reports_position
    status = tag(
        "tt:MoveStatus", *(tag(f"tt:{name}", "MOVING" if moving else "IDLE") for name in ("PanTilt", "Zoom"))
    )
    return [tag("tptz:PTZStatus", *position, status, tag("tt:UtcTime", _clock(device, True).isoformat()))]


def _vector(call: Element) -> list[float | None]:
    parts = [
        (call.find(f"*/{name}"), key) for name, key in (("PanTilt", "x"), ("PanTilt", "y"), ("Zoom", "x"))
    ]
    try:
        values = [None if element is None else float(element.attrib[key]) for element, key in parts]
    except (KeyError, ValueError):
        raise Fault("InvalidArgVal") from None
    if not all(abs(value or 0) <= 1.00001 for value in values):
        raise Fault("InvalidPosition")
    return values


def _move(device: Device, _: Request, call: Element) -> list[Markup]:
    relative, (middles, halves) = call.tag == "RelativeMove", _spans(device)
    if not device.takes_goals or ("ignores-absolute" if relative else "false-fov-space") in device.quirks:
        raise Fault("SpaceNotSupported")
    goal = [
        None if value is None else value * half + middle * (not relative)
        for value, middle, half in zip(_vector(call), middles, halves, strict=True)
    ]
    if "false-fov-space" in device.quirks:
        goal = [None, None, 0.02]
    if "ignores-absolute" not in device.quirks:
        device.go_to(goal, relative)
    return []


def _drive(device: Device, _: Request, call: Element) -> list[Markup]:
    timeout = re.fullmatch(r"PT(\d+(?:\.\d+)?)S", text(call, "Timeout"))
    if timeout and "refuses-timeout" in device.quirks:
        raise Fault("TimeoutNotSupported")
    speeds = [
        speed and math.copysign(0.3, speed) if "sign-only" in device.quirks else speed
        for speed in _vector(call)
    ]
    device.drive(
        speeds,
        None if "ignores-timeout" in device.quirks else float(timeout[1]) if timeout else DEFAULT_TIMEOUT_S,
    )
    return []


def _stop(device: Device, _: Request, call: Element) -> list[Markup]:
    if "no-stop" not in device.quirks:
        device.drive([None if text(call, name) == "false" else 0 for name in ("PanTilt", "PanTilt", "Zoom")])
    return []


OPERATIONS: dict[str, tuple[str, Callable[[Device, Request, Element], list[Markup]]]] = {
    "GetSystemDateAndTime": ("tds", _date_and_time),
    "GetServices": ("tds", _services),
    "GetCapabilities": ("tds", _capabilities),
    "GetDeviceInformation": ("tds", _information),
    "GetProfiles": ("trt", media.profiles),
    "GetStreamUri": ("trt", media.uri),
    "GetSnapshotUri": ("trt", media.uri),
    "GetNodes": ("tptz", _nodes),
    "GetStatus": ("tptz", _status),
    "AbsoluteMove": ("tptz", _move),
    "RelativeMove": ("tptz", _move),
    "ContinuousMove": ("tptz", _drive),
    "Stop": ("tptz", _stop),
}


def _soap(device: Device, request: Request) -> Reply:
    try:
        message = parse(request.body, "the client")
        if (call := message.find("Body/*")) is None or call.tag not in OPERATIONS:
            raise Fault("ActionNotSupported")
        prefix, operation = OPERATIONS[call.tag]
        if prefix == "trt" and (prefix := media.service_of(request)) not in media.services(device):
            raise Fault("ActionNotSupported")
        if call.tag not in ("GetSystemDateAndTime", "GetServices"):
            if device.login.scheme == "token" and (device.locked or not _token_is_good(device, message)):
                device.failed_logins += message.find(".//UsernameToken") is not None
                if "no-challenge" in device.quirks:
                    return Reply(401)
                raise Fault("NotAuthorized")
            if device.login.scheme != "token" and not request.admitted:
                device.failed_logins += message.find(".//UsernameToken") is not None
                return challenge(device)
        if call.tag in NOT_NEEDED and (failure := spoilt(device)):
            return failure
        if (
            prefix == "tptz"
            and call.find("ProfileToken") is not None
            and text(call, "ProfileToken") != media.TOKEN
        ):
            raise Fault("NoPTZProfile")
        return Reply(
            200, SOAP, envelope(tag(f"{prefix}:{call.tag}Response", *operation(device, request, call)))
        )
    except (Fault, DeviceError) as fault:
        name = str(fault) if isinstance(fault, Fault) else "WellFormed"
        code = tag("s:Code", tag("s:Value", "s:Sender"), tag("s:Subcode", tag("s:Value", f"ter:{name}")))
        return Reply(
            400,
            SOAP,
            envelope(tag("s:Fault", code, tag("s:Reason", tag("s:Text", name, **{"xml:lang": "en"})))),
        )


def site(device: Device, request: Request) -> Reply:
    if request.path in SERVICE_PATHS.values():
        return _soap(device, request)
    if not request.admitted:
        return challenge(device)
    if request.path == SNAPSHOT_PATH:
        return Reply(200, "image/jpeg", device.snapshot())
    return (
        motion_jpeg(device)
        if request.path == STREAM_PATH
        else Reply(404, "text/html", b"<html>Not found</html>")
    )
