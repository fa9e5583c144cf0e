"""Tells the protocol of a camera from its bare address. No login is sent."""

import re
from contextlib import closing, suppress
from dataclasses import replace

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.http import HttpClient, Unreachable
from activevision.hardware.onvif.client import OnvifClient
from activevision.hardware.onvif.ports import with_port
from activevision.hardware.tls import Untrusted
from activevision.hardware.vapix.units import CONTROL_PATH, numbers_in

USUAL_USERS = {"onvif": "admin", "vapix": "root"}
# A plain name is more likely a mistyped file than a host, so it needs a user or a port.
BARE_ADDRESS = re.compile(r"(?s).+@[^@/]+|\d+(\.\d+){3}|[\w.-]+:\d+|\[[\da-fA-F:]+\](:\d+)?")


def _vapix(address: Address) -> bool | None:
    """None if it wants a login and does not say whose it is."""
    with suppress(Unreachable), closing(HttpClient(address)) as http:
        reply = http.read(response := http.send(f"{CONTROL_PATH}?query=position"))
        if response.status_code == 401:
            return "axis" in response.headers.get("WWW-Authenticate", "").lower() or None
        return "pan" in numbers_in(reply.decode(errors="replace"))
    return False


def scheme_at(address: Address) -> str:
    """Blocks. VAPIX comes first, as it needs no account of its own and tells the lens."""
    address = replace(address, user="", password="")
    if vapix := _vapix(address):
        return "vapix"
    try:
        with closing(HttpClient(with_port(address))) as http:
            return "onvif" if OnvifClient(http).greet() or vapix is False else "vapix"
    except Untrusted:
        raise
    except DeviceError:
        return "vapix" if vapix is None else "onvif"  # its driver names what is wrong
