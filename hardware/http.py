"""HTTP to one camera: login, deadlines and bounded replies. These calls block."""

from collections.abc import Mapping

import requests
import urllib3
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from activevision.errors import DeviceError
from activevision.hardware.address import Address

TIMEOUT_S = 3.0
LARGEST_REPLY_BYTES = 256_000
NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, OSError)


class HttpClient:
    """Use each from one thread at a time."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._session = requests.Session()
        self._session.trust_env = False  # a proxy or .netrc meant for the web must not see the camera
        # Old cameras hang up on kept-alive connections unannounced; all our requests are safe to repeat.
        self._session.mount(
            "http://", requests.adapters.HTTPAdapter(max_retries=urllib3.Retry(connect=0, read=1))
        )

    def close(self) -> None:
        self._session.close()

    def open(self, path: str, arguments: Mapping[str, str]) -> requests.Response:
        """A successful response whose body is still unread. The camera's challenge chooses the login."""
        response = self._get(path, arguments)
        if response.status_code == 401 and self._session.auth is None:
            response.close()
            user, password = self._address.user, self._address.password
            digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
            self._session.auth = (
                HTTPDigestAuth(user, password) if digest else HTTPBasicAuth(user.encode(), password.encode())
            )
            response = self._get(path, arguments)
        if response.status_code in (200, 204):
            return response
        response.close()
        remedies = {
            401: "refused the login; check the user in the URL and the password in password_env"
            " (default CAMERA_PASSWORD)",
            403: "denies this user; give the account operator and PTZ rights",
        }
        other = f"answered {path} with HTTP {response.status_code}; check that it is such a PTZ camera"
        raise DeviceError(f"the camera at {self._address.host} {remedies.get(response.status_code, other)}")

    def text(self, path: str, arguments: Mapping[str, str]) -> str:
        with self.open(path, arguments) as response:
            try:
                body = response.raw.read(LARGEST_REPLY_BYTES + 1, decode_content=True)
            except NETWORK_ERRORS:
                raise self.unreachable() from None
        if len(body) > LARGEST_REPLY_BYTES:
            raise DeviceError(
                f"the reply of {self._address.host} is too long for a camera's; check the address"
            )
        return body.decode("utf-8-sig", "replace")

    def unreachable(self) -> DeviceError:
        return DeviceError(
            f"no answer from the camera at {self._address.host}; check its address, port, power and network"
        )

    def _get(self, path: str, arguments: Mapping[str, str]) -> requests.Response:
        url = f"http://{self._address.host}{path}"
        try:
            return self._session.get(
                url, params=arguments, timeout=TIMEOUT_S, stream=True, allow_redirects=False
            )
        except (*NETWORK_ERRORS, ValueError):
            raise self.unreachable() from None
