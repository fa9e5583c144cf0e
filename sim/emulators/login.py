"""The camera's side of HTTP Basic and Digest login."""

import base64
import hashlib
import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal
from urllib.request import parse_http_list, parse_keqv_list

Scheme = Literal["none", "basic", "digest", "token"]  # the last is ONVIF's; its video takes Digest
REALM, USER = "activevision emulator", "root"


@dataclass(frozen=True)
class Login:
    scheme: Scheme = "none"
    password: str = field(default="", repr=False)
    nonce: str = field(default_factory=secrets.token_hex)

    @property
    def challenge(self) -> str:
        if self.scheme == "basic":
            return f'Basic realm="{REALM}"'
        return f'Digest realm="{REALM}", nonce="{self.nonce}", algorithm=MD5, qop="auth"'

    def admits(self, method: str, target: str, authorization: str) -> bool:
        if self.scheme == "none":
            return True
        given = authorization.partition(" ")[2]
        if self.scheme == "basic":
            return hmac.compare_digest(given.encode(), base64.b64encode(f"{USER}:{self.password}".encode()))
        try:
            fields = parse_keqv_list(parse_http_list(given))
            exchange = (self.nonce, fields["nc"], fields["cnonce"], "auth")
            expected = _md5(_md5(USER, REALM, self.password), *exchange, _md5(method, target))
            return hmac.compare_digest(fields["response"].encode(), expected.encode())
        except (KeyError, ValueError, IndexError):
            return False


def _md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode(), usedforsecurity=False).hexdigest()
