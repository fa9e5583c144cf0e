"""TLS to cameras. Most sign their own certificates, so the first is kept and later ones are refused."""

import hashlib
import logging
import socket
import ssl
import threading
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from activevision.errors import DeviceError, InputError
from activevision.storage import home, replacing

log = logging.getLogger(__name__)
HANDSHAKE_S = 3.0
_writing = threading.Lock()


class Untrusted(DeviceError):
    """Trying again will not help."""


class _Known(BaseModel):
    format_version: int = 1
    sha256: dict[int, str] = {}  # by port
    secure_ports: dict[int, int] = {}  # by the port that was asked for


def _path(hostname: str) -> Path:
    return home() / "certificates" / f"{quote(hostname, safe='')}.json"


def _known(hostname: str) -> _Known:
    try:
        return _Known.model_validate_json(_path(hostname).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return _Known()
    except (ValidationError, OSError):
        raise InputError(f"{_path(hostname)} is unreadable; delete it to trust the camera anew") from None


def _save(hostname: str, known: _Known) -> None:
    try:
        with replacing(_path(hostname)) as file:
            file.write(known.model_dump_json(indent=1).encode())
    except OSError as error:
        raise InputError(
            f"cannot keep the certificate of {hostname} ({error.strerror});"
            " set ACTIVEVISION_HOME to a folder that can be written"
        ) from None


def secure_port(hostname: str, port: int) -> int | None:
    """Where this camera spoke TLS before. It is never again spoken to in the clear."""
    return _known(hostname).secure_ports.get(port)


def note_secure_port(hostname: str, port: int, secure: int) -> None:
    with _writing:
        if (known := _known(hostname)).secure_ports.get(port) != secure:
            known.secure_ports[port] = secure
            _save(hostname, known)


def fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()


def _handshake(hostname: str, port: int, context: ssl.SSLContext) -> ssl.SSLSocket:
    with socket.create_connection((hostname, port), HANDSHAKE_S) as plain:
        return context.wrap_socket(plain, server_hostname=hostname)


def _vouched_for(hostname: str, port: int, sha256: str) -> bool:
    context = ssl.create_default_context()
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    try:
        with _handshake(hostname, port, context) as connection:
            return fingerprint(connection) == sha256
    except OSError:
        return False


def connect(hostname: str, port: int) -> ssl.SSLSocket:
    """Raises OSError if nothing there speaks TLS. A new certificate needs an authority to vouch for it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = _handshake(hostname, port, context)
    try:
        _check(hostname, port, fingerprint(connection))
    except BaseException:
        connection.close()
        raise
    return connection


def _check(hostname: str, port: int, sha256: str) -> None:
    with _writing:
        if (pinned := (known := _known(hostname)).sha256.get(port)) == sha256:
            return
        if pinned and not _vouched_for(hostname, port, sha256):
            raise Untrusted(
                f"the certificate of {hostname}:{port} has changed, so no password was sent; if the camera"
                f" was reset or replaced, delete {_path(hostname)}"
            )
        known.sha256[port] = sha256
        _save(hostname, known)
    log.info("Trusting the certificate of %s:%d from now on (SHA-256 %s).", hostname, port, sha256)
