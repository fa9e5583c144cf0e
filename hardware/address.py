"""A camera's URL, with the password kept where nothing prints it."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from activevision.errors import InputError

LOCAL_SCHEMES = ("file", "uvc")
NETWORK_SCHEMES = ("vapix", "onvif", "visca", "http", "https", "rtsp", "rtsps", "udp")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str  # with any port; the path or number of a file or a USB camera; empty for a serial port
    user: str = ""
    password: str = field(repr=False, default="")
    target: str = field(repr=False, default="")  # path and query, where some cameras want the password

    @classmethod
    def parse(cls, url: str, password: str | None = None) -> "Address":
        """Errors never quote the URL, because it may hold a password."""
        scheme, _, rest = url.strip().partition("://")
        if scheme.lower() in LOCAL_SCHEMES:
            path, mark, query = rest.partition("?") if scheme.lower() == "uvc" else (rest, "", "")
            return cls(scheme.lower(), path, target=mark + query)
        if rest.startswith("/") and scheme.lower() not in NETWORK_SCHEMES:
            return cls(scheme.lower(), "", target=rest)
        # Split the login off first: passwords hold slashes and question marks that people do not escape.
        in_query = re.match(r"[^:@/]+(:\d+)?/[^?@]*\?.*=", rest)  # some cameras take the login there
        login, _, rest = ("", "", rest) if in_query else rest.rpartition("@")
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
        return cls(
            scheme.lower(),
            parts.netloc,
            unquote(user),
            secret,
            parts.path + (parts.query and f"?{parts.query}"),
        )

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def place(self) -> str:
        """For messages: the host or, if there is none, the device's path."""
        return self.host or self.path

    @property
    def options(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2]))

    @property
    def hostname(self) -> str:
        return urlsplit(f"//{self.host}").hostname or ""

    @property
    def port(self) -> int | None:
        return urlsplit(f"//{self.host}").port

    def option(self, name: str, choices: tuple[str, ...]) -> str:
        """The first choice is the default."""
        if (value := self.options.get(name, choices[0]).lower()) not in choices:
            raise InputError(
                f"the URL of {self.place} has an unknown {name}; use one of {', '.join(choices)}"
            )
        return value

    def at(self, scheme: str, target: str, port: int | None = None) -> "Address":
        """Another service of the same camera, with the same login."""
        name = f"[{self.hostname}]" if ":" in self.hostname else self.hostname
        return replace(self, scheme=scheme, host=f"{name}:{port}" if port else self.host, target=target)

    def with_login(self) -> str:
        """For libraries that take nothing else. Their errors quote it, so never pass those on."""
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.user else ""
        return f"{self.scheme}://{login}{self.host}{self.target}"
