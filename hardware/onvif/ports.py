"""Finds the port of a camera whose URL gives none. Only that one host is asked, and without a login."""

import itertools
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.http import TIMEOUT_S, HttpClient, Unreachable
from activevision.hardware.onvif.client import ENABLE_HINT, OnvifClient
from activevision.hardware.tls import Untrusted

USUAL_PORTS = (80, 2020, 8000, 8899, 8080, 443)  # Tapo has 2020, and Reolink 8000


def _listens(address: Address) -> bool:
    try:
        with socket.create_connection((address.hostname, address.port), TIMEOUT_S):
            return True
    except (OSError, UnicodeError):
        return False


def with_port(address: Address) -> Address:
    """Blocks."""
    if address.port:
        return address
    candidates = [address.at(address.scheme, address.target, port) for port in USUAL_PORTS]
    with ThreadPoolExecutor(len(candidates)) as pool:
        listening = list(itertools.compress(candidates, pool.map(_listens, candidates)))
    unsure: list[Address] = []
    for candidate in listening:
        try:
            with closing(HttpClient(replace(candidate, user="", password=""))) as http:
                if OnvifClient(http).greet():
                    return candidate
            unsure.append(candidate)
        except Untrusted:
            raise
        except Unreachable as error:
            if error.connected:  # some cameras answer everything but the time
                unsure.append(candidate)
        except DeviceError:
            continue
    if unsure:
        return unsure[0]
    ports = ", ".join(map(str, USUAL_PORTS))
    remedy = "enable ONVIF, or give its port" if listening else "check its address, power and network"
    raise DeviceError(f"no ONVIF service at {address.host} on ports {ports}; {remedy}; {ENABLE_HINT}")
