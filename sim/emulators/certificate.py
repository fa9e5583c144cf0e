"""A self-signed certificate, as cameras make for themselves."""

import ssl
import subprocess
from pathlib import Path

from activevision.errors import InputError
from activevision.storage import home, replacing

_MAKE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=emulator -days 3650 -keyout -"


def certificate_path() -> Path:
    return home() / "emulator.pem"


def server_context() -> ssl.SSLContext:
    """The certificate is kept, so that a client which pinned it takes the emulator's next run too."""
    if not (path := certificate_path()).exists():
        try:
            made = subprocess.run(_MAKE.split(), capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            raise InputError("this quirk needs a certificate; install the openssl command") from None
        with replacing(path) as file:
            file.write(made.stdout)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
