"""ONVIF's two media services. The stream is Motion JPEG over HTTP, unless a quirk calls for RTSP."""

from xml.etree.ElementTree import Element

from activevision.hardware.onvif.xml import Markup, tag, text
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.web import HOST, Request

STREAM_PATH, SNAPSHOT_PATH = "/stream.mjpg", "/snapshot.jpg"
TOKEN, NAME, OTHER_TOKEN = "main & only", "main", "wide"
INTERNAL_HOST = "camera.invalid"


class Fault(Exception):
    """Its text is the subcode."""


def url(device: Device, request: Request, path: str) -> str:
    host = INTERNAL_HOST if "internal-address" in device.quirks else f"{HOST}:{request.port}"
    return f"{request.scheme}://{host}{path}"


def services(device: Device) -> list[str]:
    return (
        ["tr2"] if "media2-only" in device.quirks else ["trt", "tr2"] if "h265" in device.quirks else ["trt"]
    )


def service_of(request: Request) -> str:
    return "tr2" if request.path.endswith("2") else "trt"


def profiles(device: Device, request: Request, _: Element) -> list[Markup]:
    """A camera with two lenses lists the other first, and claims that it steers too."""
    tokens = {OTHER_TOKEN: "wide", TOKEN: NAME} if "two-lenses" in device.quirks else {TOKEN: NAME}
    ptz = tag("tt:Name", "ptz"), tag("tt:UseCount", 1), tag("tt:NodeToken", "node")
    if service_of(request) == "tr2":
        parts = tag("tr2:Configurations", tag("tr2:PTZ", *ptz, token="ptz"))
        return [
            tag("tr2:Profiles", tag("tr2:Name", name), parts, token=each) for each, name in tokens.items()
        ]
    if "h265" in device.quirks:
        return []
    parts = tag("tt:PTZConfiguration", *ptz, token="ptz")
    return [tag("trt:Profiles", tag("tt:Name", name), parts, token=each) for each, name in tokens.items()]


def uri(device: Device, request: Request, call: Element) -> list[Markup]:
    if text(call, "ProfileToken") != TOKEN:
        raise Fault("NoProfile")
    rtsp = device.urls.get("rtsp")
    if call.tag == "GetStreamUri":
        address = rtsp or url(device, request, STREAM_PATH)
    else:  # a snapshot must not stand in for the stream that is being tried
        address = url(
            device, request, "/missing.jpg" if rtsp or "bad-snapshot" in device.quirks else SNAPSHOT_PATH
        )
    if service_of(request) == "tr2":
        return [tag("tr2:Uri", f"{address}?a=1&b=2")]
    lasting = (
        tag("tt:InvalidAfterConnect", "false"),
        tag("tt:InvalidAfterReboot", "false"),
        tag("tt:Timeout", "PT0S"),
    )
    return [tag("trt:MediaUri", tag("tt:Uri", f"{address}?a=1&b=2"), *lasting)]
