"""A camera's URL, with the password kept where nothing prints it."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from activevision.errors import InputError


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str  # with the port, if any
    user: str
    options: dict[str, str]
    password: str = field(repr=False, default="")

    @classmethod
    def parse(cls, url: str, password: str | None = None) -> "Address":
        """Errors never quote the URL, because it may hold a password."""
        scheme, _, rest = url.strip().partition("://")
        # Split the login off first: passwords hold slashes and question marks that people do not escape.
        login, _, rest = rest.rpartition("@")
        user, _, written_password = login.partition(":")
        try:
            parts = urlsplit(f"//{rest}")
            valid = parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise InputError(
                "a camera's URL has no valid host and port; write it like vapix://root@192.0.2.10:80"
            )
        secret = unquote(written_password) if password is None else password
        return cls(scheme.lower(), parts.netloc, unquote(user), dict(parse_qsl(parts.query)), secret)
