"""WS-Discovery. It runs only when asked for."""

import socket
import time
import uuid
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from activevision.errors import DeviceError
from activevision.hardware.onvif.xml import NAMESPACES, ONVIF, envelope, parse, tag, text

MULTICAST = ("239.255.255.250", 3702)
DISCOVERY = "http://schemas.xmlsoap.org/ws/2005/04/discovery"
DISCOVERY_NAMESPACES = NAMESPACES | {
    "a": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "d": DISCOVERY,
    "dn": f"{ONVIF}/ver10/network/wsdl",
}


def discover(where: tuple[str, int], wait_s: float) -> dict[str, str]:
    """The URL and the name of each camera that answers."""
    found = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        for kind in ("dn:NetworkVideoTransmitter", "tds:Device"):  # older cameras know only the first
            headers = (
                tag("a:Action", f"{DISCOVERY}/Probe"),
                tag("a:MessageID", uuid.uuid4().urn),
                tag("a:To", "urn:schemas-xmlsoap-org:ws:2005:04:discovery"),
            )
            udp.sendto(
                envelope(tag("d:Probe", tag("d:Types", kind)), *headers, namespaces=DISCOVERY_NAMESPACES),
                where,
            )
        deadline_s = time.monotonic() + wait_s
        while (left_s := deadline_s - time.monotonic()) > 0:
            udp.settimeout(left_s)
            with suppress(TimeoutError, ConnectionError, DeviceError, ValueError, IndexError):
                data, (host, _) = udp.recvfrom(65535)
                reply = parse(data, host)
                # The sender's address is one that we can reach; the advertised one may not be.
                port = urlsplit(text(reply, "XAddrs").split()[0]).port or 80
                names = [
                    unquote(scope.rpartition("/")[2])
                    for scope in text(reply, "Scopes").split()
                    if "/name/" in scope
                ]
                found[f"onvif://{host}:{port}"] = "".join(filter(str.isprintable, " ".join(names)))[:60]
    return found
