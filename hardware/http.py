"""HTTP to one camera: login, deadlines and bounded replies."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import requests
import trio
import urllib3
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from activevision.errors import DeviceError
from activevision.hardware.address import Address

T = TypeVar("T")

TIMEOUT_S, LONGEST_REPLY_S = 3.0, 6.0
LARGEST_REPLY_BYTES = 1_000_000
NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, OSError)


class LoginRefused(DeviceError):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"the camera at {host} refused the login; check the user in the URL and the password in"
            " password_env (default CAMERA_PASSWORD)"
        )


class HttpClient:
    """Its calls block. Use each client from one thread at a time."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._session = requests.Session()
        self._session.trust_env = False  # a proxy or .netrc meant for the web must not see the camera
        # Cameras hang up on kept-alive connections unannounced.
        retry = urllib3.Retry(connect=0, read=1, allowed_methods=None)
        self._repeating = requests.adapters.HTTPAdapter(max_retries=retry)

    def close(self) -> None:
        self._repeating.close()
        self._session.close()

    def send(
        self,
        target: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = True,
    ) -> requests.Response:
        """Any response, with its body unread. The camera's challenge chooses the login."""
        response = self._send(target, body, headers, repeatable)
        digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
        if response.status_code == 401 and not isinstance(
            self._session.auth, HTTPDigestAuth if digest else HTTPBasicAuth
        ):
            response.close()
            user, password = self.address.user, self.address.password
            self._session.auth = (
                HTTPDigestAuth(user, password) if digest else HTTPBasicAuth(user.encode(), password.encode())
            )
            response = self._send(target, body, headers, repeatable)
        return response

    def get(self, target: str, repeatable: bool = True) -> requests.Response:
        """A successful response."""
        response = self.send(target, repeatable=repeatable)
        if response.status_code in (200, 204):
            return response
        response.close()
        raise self.failure(response.status_code)

    def failure(self, status: int) -> DeviceError:
        if status == 401:
            return LoginRefused(self.address.host)
        remedy = (
            "give the account operator and PTZ rights"
            if status == 403
            else "check the URL's protocol, port and path"
        )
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
                raise self.unreachable() from None
        return bytes(body)

    def unreachable(self) -> DeviceError:
        return DeviceError(
            f"no answer from the camera at {self.address.host}; check its address, port, power and network"
        )

    def _send(
        self, target: str, body: bytes | None, headers: Mapping[str, str] | None, repeatable: bool
    ) -> requests.Response:
        scheme = "https" if self.address.scheme == "https" else "http"
        # What must not be sent twice gets a connection of its own, which cannot have gone stale.
        self._session.mount(
            f"{scheme}://", self._repeating if repeatable else requests.adapters.HTTPAdapter()
        )
        try:
            return self._session.request(
                "GET" if body is None else "POST",
                f"{scheme}://{self.address.host}{target}",
                data=body,
                headers=headers,
                timeout=TIMEOUT_S,
                stream=True,
                allow_redirects=False,
            )
        except (*NETWORK_ERRORS, ValueError):
            raise self.unreachable() from None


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
