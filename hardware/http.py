"""HTTP or HTTPS to one camera: login, deadlines and bounded replies."""

import math
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

import requests
import trio
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from activevision.errors import DeviceError
from activevision.hardware import tls
from activevision.hardware.address import Address

T = TypeVar("T")

TIMEOUT_S, LONGEST_REPLY_S = 3.0, 6.0
LOGIN_PAUSE_S = 300.0  # after a refusal: cameras lock an account that fails a few times in a row
HTTP_PORT, HTTPS_PORT = 80, 443
LARGEST_REPLY_BYTES = 1_000_000
NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, OSError)
MAY_WANT_TLS = (400, 403, 426, 497)


class LoginRefused(DeviceError):
    """Trying again soon may lock the account."""

    def __init__(self, address: Address, hint: str = "") -> None:
        super().__init__(
            f"the camera at {address.host} {'refused the' if address.user else 'wants a'} login; check the"
            f" user in the URL and the password in password_env (default CAMERA_PASSWORD){hint}"
        )


class Unreachable(DeviceError):
    def __init__(self, host: str, connected: bool = True) -> None:
        super().__init__(f"no answer from the camera at {host}; check its address, port, power and network")
        self.connected = connected  # false if nothing listens there at all


class HttpClient:
    """Its calls block. Use each client from one thread at a time.

    A camera that speaks only TLS, or redirects to it on the same host, is spoken to in TLS.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        self.secure = address.scheme == "https" or (
            address.scheme != "http" and address.option("tls", ("auto", "on")) == "on"
        )
        self._asked_port = address.port or (HTTPS_PORT if self.secure else HTTP_PORT)
        self.port = self._asked_port
        if not self.secure and (port := tls.secure_port(address.hostname, self.port)):
            self.secure, self.port = True, port
        self._sha256: str | None = None
        self._answered, self.refused_until_s, self._hint = False, -math.inf, ""
        self._session = requests.Session()
        self._session.trust_env = False  # a proxy or .netrc meant for the web must not see the camera
        self._repeating = self._adapter(repeats=True)

    def close(self) -> None:
        self._repeating.close()
        self._session.close()

    @property
    def logs_in(self) -> bool:
        return self._session.auth is not None

    def web(self, target: str) -> Address:
        """Another page of the same server."""
        return self.address.at("https" if self.secure else "http", target, self.port)

    def refused(self, hint: str = "") -> LoginRefused:
        """Nothing more is sent for a while."""
        self.refused_until_s, self._hint = time.monotonic() + LOGIN_PAUSE_S, hint
        return LoginRefused(self.address, hint)

    def send(
        self,
        target: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> requests.Response:
        """Any response, with its body unread. Only a challenge draws a login, of the kind that it names."""
        if time.monotonic() < self.refused_until_s:
            raise LoginRefused(self.address, self._hint)
        send = partial(self._send, target, body, headers, repeatable)
        response = send() if self._answered or self.secure else self._first(send)
        self._answered, user, password = True, self.address.user, self.address.password
        if response.status_code == 401 and user and not self.logs_in:
            challenge = re.sub('"[^"]*"', "", response.headers.get("WWW-Authenticate", "").lower())
            if re.search(r"\bdigest\b", challenge):
                self._session.auth = HTTPDigestAuth(user, password)
            elif re.search(r"\bbasic\b", challenge):
                self._session.auth = HTTPBasicAuth(user.encode(), password.encode())
            if self.logs_in:
                response.close()
                response = send()
        return response

    def _first(self, send: Callable[[], requests.Response]) -> requests.Response:
        """The first request carries no login, so nothing is lost if the camera turns out to want TLS."""
        try:
            response = send()
        except Unreachable:
            if self._switched(self.address.port or HTTPS_PORT):
                return send()
            raise
        port = None
        if response.is_redirect:
            with suppress(ValueError):
                to = urlsplit(response.headers["Location"])
                if (to.scheme, to.hostname) == ("https", self.address.hostname):
                    port = to.port or HTTPS_PORT
        elif response.status_code in MAY_WANT_TLS and "xml" not in response.headers.get("Content-Type", ""):
            port = self.address.port or HTTPS_PORT
        try:
            if not (port and self._switched(port)):
                return response
        except DeviceError:
            response.close()
            raise
        response.close()
        return send()

    def _switched(self, port: int) -> bool:
        try:
            self._pin(port)
        except OSError:
            return False
        tls.note_secure_port(self.address.hostname, self._asked_port, port)
        self.secure, self.port = True, port
        return True

    def _pin(self, port: int) -> None:
        with tls.connect(self.address.hostname, port) as connection:
            self._sha256 = tls.fingerprint(connection)
        self._repeating.close()
        self._repeating = self._adapter(repeats=True)

    def _adapter(self, repeats: bool) -> HTTPAdapter:
        # Cameras hang up on kept-alive connections unannounced.
        retry = urllib3.Retry(connect=0, read=int(repeats), other=0, allowed_methods=None)
        adapter = HTTPAdapter(max_retries=retry)
        if self._sha256:
            adapter.init_poolmanager(1, 1, assert_fingerprint=self._sha256)
        return adapter

    def get(self, target: str, repeatable: bool = True) -> requests.Response:
        """A successful response."""
        response = self.send(target, repeatable=repeatable)
        if response.status_code in (200, 204):
            return response
        response.close()
        raise self.failure(response.status_code)

    def failure(self, status: int) -> DeviceError:
        if status == 401 and self.address.user and not self.logs_in:
            return DeviceError(
                f"the camera at {self.address.host} wants a login but offers neither Digest nor Basic, so no"
                " password was sent; enable Digest in its settings"
            )
        if status == 401:
            return self.refused()
        remedy = "check the URL's protocol, port and path"
        if status == 403:
            remedy = "give the account operator and PTZ rights, or wait if it is locked"
        elif 300 <= status < 400:
            remedy = "only redirects to HTTPS on the same host are followed, so give the address it leads to"
        return DeviceError(f"the camera at {self.address.host} answered HTTP {status}; {remedy}")

    def read(self, response: requests.Response, most_bytes: int = LARGEST_REPLY_BYTES) -> bytes:
        """The whole body. One that is too long, or that trickles, is refused."""
        body, deadline_s = bytearray(), time.monotonic() + LONGEST_REPLY_S
        with response:
            try:
                while chunk := response.raw.read1(65536, decode_content=True):
                    body += chunk
                    if len(body) > most_bytes or time.monotonic() > deadline_s:
                        raise DeviceError(
                            f"the reply of {self.address.host} is too long for a camera's; check the address"
                        )
            except NETWORK_ERRORS:
                raise Unreachable(self.address.host) from None
        return bytes(body)

    def _send(
        self, target: str, body: bytes | None, headers: Mapping[str, str] | None, repeatable: bool
    ) -> requests.Response:
        web = self.web(target)
        try:
            if self.secure and not self._sha256:
                self._pin(self.port)
            # What must not be sent twice gets a connection of its own, which cannot have gone stale.
            self._session.mount(f"{web.scheme}://", self._repeating if repeatable else self._adapter(False))
            return self._session.request(
                "GET" if body is None else "POST",
                f"{web.scheme}://{web.host}{target}",
                data=body,
                headers=headers,
                timeout=TIMEOUT_S,
                stream=True,
                allow_redirects=False,
                verify=False,  # the pinned fingerprint is checked instead
            )
        except (*NETWORK_ERRORS, ValueError, KeyError) as error:
            if isinstance(error, requests.exceptions.SSLError):
                self._sha256 = None  # the next call looks at the certificate again, and names a changed one
            reason = getattr(next(iter(error.args), None), "reason", error)
            absent = isinstance(reason, urllib3.exceptions.ConnectTimeoutError | ConnectionRefusedError)
            raise Unreachable(self.address.host, connected=not absent) from None


class CommandThread:
    """Commands go out one at a time and are never abandoned, so none can overtake a stop."""

    def __init__(self) -> None:
        # One thread for good, because requests keeps Digest's nonce by thread.
        self._thread, self._turn = ThreadPoolExecutor(1), trio.StrictFIFOLock()

    def close(self) -> None:
        self._thread.shutdown()

    async def run(self, work: Callable[[], T]) -> T:
        async with self._turn:
            return await trio.to_thread.run_sync(lambda: self._thread.submit(work).result())
