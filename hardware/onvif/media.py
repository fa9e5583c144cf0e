"""A camera's profiles and their video, from Media2 or the first Media service, whichever has them."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from activevision.errors import DeviceError, InputError
from activevision.hardware.address import Address
from activevision.hardware.http import LoginRefused
from activevision.hardware.onvif.client import ENABLE_HINT, OnvifClient
from activevision.hardware.onvif.xml import Markup, tag, text
from activevision.hardware.tls import Untrusted

VIDEO_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}


@dataclass(frozen=True)
class Profile:
    token: str
    name: str
    ptz: Element | None  # its configuration

    @classmethod
    def of(cls, element: Element) -> "Profile":
        ptz = next(iter(element.findall("PTZConfiguration") + element.findall("Configurations/PTZ")), None)
        return cls(element.get("token", ""), (element.findtext("Name") or "").strip(), ptz)

    @property
    def label(self) -> str:
        return "".join(filter(str.isprintable, self.name or self.token))[:40]


def _request(service: str) -> list[Markup]:
    return [tag("tr2:Type", "All")] if service == "tr2" else []


def profiles(client: OnvifClient, services: list[str]) -> list[Profile]:
    """The one to use comes first: the URL's choice, or else the first that can steer."""
    found: dict[str, Profile] = {}
    for service in services:
        reply = client.optional(f"{service}:GetProfiles", *_request(service))
        for profile in map(Profile.of, [] if reply is None else reply.iter("Profiles")):
            if profile.token not in found or found[profile.token].ptz is None:
                found[profile.token] = profile
    if not found:
        try:  # once more, for the cause
            reply = client.call(f"{services[-1]}:GetProfiles", *_request(services[-1]))
        except (LoginRefused, Untrusted):
            raise
        except DeviceError as error:
            raise DeviceError(f"{error}; {ENABLE_HINT}") from None
        found = {profile.token: profile for profile in map(Profile.of, reply.iter("Profiles"))}
    if not (listed := list(found.values())):
        raise DeviceError(
            f"the camera at {client.address.host} has no media profile; add one in its settings"
        )
    chosen = _chosen(listed, client.address)
    return [chosen, *(profile for profile in listed if profile is not chosen)]


def _chosen(listed: list[Profile], address: Address) -> Profile:
    if (wanted := address.options.get("profile")) is None:
        return next((profile for profile in listed if profile.ptz is not None), listed[0])
    named = [profile for profile in listed if wanted.lower() in (profile.token.lower(), profile.name.lower())]
    numbered = [profile for number, profile in enumerate(listed, 1) if wanted == str(number)]
    if not named + numbered:
        known = ", ".join(f"{number} ({profile.label})" for number, profile in enumerate(listed, 1))
        raise InputError(
            f"the camera at {address.host} has no such profile; use ?profile= with one of {known}"
        )
    return (named + numbered)[0]


def videos(client: OnvifClient, services: list[str], profile: Profile) -> list[Address]:
    """Best first."""
    transport = tag("tt:Transport", tag("tt:Protocol", "RTSP"))
    setups = {
        "tr2": [tag("tr2:Protocol", "RTSP")],
        "trt": [tag("trt:StreamSetup", tag("tt:Stream", "RTP-Unicast"), transport)],
    }

    def uri(operation: str, setups: dict[str, list[Markup]]) -> Address | None:
        for service in services:
            token = tag(f"{service}:ProfileToken", profile.token)
            reply = client.optional(f"{service}:{operation}", *setups.get(service, []), token)
            if address := _reachable(client, text(reply, "Uri")):
                return address
        return None

    step = 1 if client.address.option("video", ("stream", "snapshot")) == "stream" else -1
    return list(filter(None, [uri("GetStreamUri", setups), uri("GetSnapshotUri", {})][::step]))


def _reachable(client: OnvifClient, uri: str) -> Address | None:
    """Cameras advertise addresses that cannot be reached from here, so ours is kept."""
    with suppress(ValueError):
        if (parts := urlsplit(uri)).scheme in VIDEO_PORTS:
            target = parts.path + (parts.query and f"?{parts.query}")
            port = parts.port or VIDEO_PORTS[parts.scheme]
            # A web server at another address than ours is this one, seen from behind a router.
            moved = parts.hostname != client.address.hostname
            if parts.scheme.startswith("http") and (moved or (parts.scheme == "http" and client.http.secure)):
                return client.http.web(target)
            return client.address.at(parts.scheme, target, port)
    return None
