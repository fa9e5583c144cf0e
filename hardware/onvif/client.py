"""Calls a camera's ONVIF services, logging in by whichever means it takes. These calls block."""

import math
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from xml.etree.ElementTree import Element

from activevision.errors import DeviceError
from activevision.hardware.driver import Refused
from activevision.hardware.http import HttpClient, LoginRefused, Unreachable
from activevision.hardware.onvif.xml import NAMESPACES, Markup, envelope, parse, tag, text, username_token
from activevision.hardware.tls import Untrusted

DEVICE_PATH = "/onvif/device_service"
ENABLE_HINT = "Hikvision ships with ONVIF off, and Tapo needs a camera account, which its app makes"
LOGIN_HINT = "; Hikvision has separate ONVIF users, and Tapo needs a camera account, not the app's login"
SAME_TIME, ZONE_STEP, FARTHEST_ZONE = timedelta(seconds=3), timedelta(minutes=15), timedelta(hours=14.1)
_CLOCK_FIELDS = ("Year", "Month", "Day", "Hour", "Minute", "Second")


class _NotAuthorized(Refused):
    def __init__(self, challenged: bool) -> None:
        self.challenged = challenged  # true if it was the HTTP login that failed


def _may_be_a_time_zone(offset: timedelta) -> bool:
    return SAME_TIME < abs(offset) < FARTHEST_ZONE and (offset + SAME_TIME) % ZONE_STEP < 2 * SAME_TIME


class OnvifClient:
    def __init__(self, http: HttpClient) -> None:
        self.http, self.address = http, http.address
        path = self.address.path if len(self.address.path) > 1 else DEVICE_PATH
        self.paths = dict.fromkeys(("tds", "trt", "tr2", "tptz"), path)
        self._offset: timedelta | None = None  # of the camera's clock; None until it asks for a token
        self._logged_in = False
        self._proof_of_life: Callable[[], object] | None = None

    def call(self, operation: str, *children: Markup, repeatable: bool = True) -> Element:
        """`operation` has its service's prefix, as in tptz:Stop. A wrong password is sent once."""
        offsets = [self._offset]
        for index, offset in enumerate(offsets):
            try:
                reply = self._post(operation, children, offset, repeatable)
            except _NotAuthorized as refusal:
                if index == 0 and self.address.user and not refusal.challenged:
                    offsets += self._other_offsets()
            else:
                self._offset, self._logged_in = (
                    offset,
                    self._logged_in or self.http.logs_in or offset is not None,
                )
                return reply
        raise self.http.refused(LOGIN_HINT)

    def optional(self, operation: str, *children: Markup) -> Element | None:
        """None if it fails in any way, provided that the login is good and the camera still answers."""
        for _ in range(2):
            try:
                reply = self.call(operation, *children, repeatable=False)
            except LoginRefused:
                if not self._logged_in:
                    raise
                self.http.refused_until_s = -math.inf  # the password is right; this call needs more rights
                return None
            except Unreachable as error:
                if not error.connected:
                    raise
                if self._proof_of_life:
                    self._proof_of_life()
            except Untrusted:
                raise
            except DeviceError:
                return None
            else:
                self._proof_of_life = partial(self.call, operation, *children)
                return reply
        return None

    def greet(self) -> bool:
        """Whether the answer is ONVIF's, or a demand for a login. Any other raises DeviceError."""
        try:
            self._post("tds:GetSystemDateAndTime", (), None, False)
        except _NotAuthorized:
            return False
        except Refused:
            pass
        return True

    def _other_offsets(self) -> list[timedelta]:
        """The clock may have been reset. Some cameras call local time UTC, yet check the true one."""
        told = self._clock_offset()
        return [told, timedelta()] if _may_be_a_time_zone(told) else [told]

    def _clock_offset(self) -> timedelta:
        try:
            clock = self._post("tds:GetSystemDateAndTime", (), None, False).find(".//UTCDateTime")
            year, month, day, hour, minute, second = (int(text(clock, name)) for name in _CLOCK_FIELDS)
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC) - datetime.now(UTC)
        except (DeviceError, ValueError, OverflowError):
            return timedelta()

    def _post(
        self, operation: str, children: tuple[Markup, ...], offset: timedelta | None, repeatable: bool
    ) -> Element:
        (prefix, name), host, headers = operation.split(":"), self.address.host, []
        if offset is not None:
            created = (datetime.now(UTC) + offset).strftime("%Y-%m-%dT%H:%M:%SZ")
            headers.append(
                username_token(self.address.user, self.address.password, secrets.token_bytes(16), created)
            )
        kind = f'application/soap+xml; charset=utf-8; action="{NAMESPACES[prefix]}/{name}"'
        request = envelope(tag(operation, *children), *headers)
        response = self.http.send(self.paths[prefix], request, {"Content-Type": kind}, repeatable)
        body = self.http.read(response)
        if response.status_code == 401:  # without a challenge it may want a token, which hides the password
            raise _NotAuthorized(self.http.logs_in and "WWW-Authenticate" in response.headers)
        if response.status_code not in (200, 400, 500):
            raise self.http.failure(response.status_code)
        reply = parse(body, host)
        if (fault := reply.find(".//Fault")) is not None:  # with any status, 200 included
            words = " ".join(" ".join(fault.itertext()).split())
            if "notauthorized" in words.lower().replace(" ", "") or "FailedAuthentication" in words:
                raise _NotAuthorized(False)
            raise Refused(
                f"the camera at {host} refused {name} ({words[:120]!r});"
                f" check that PTZ is enabled for this user"
            )
        if reply.tag != "Envelope":
            raise DeviceError(
                f"the reply of {host} is not ONVIF's; check the port, and that ONVIF is enabled"
            )
        return reply
