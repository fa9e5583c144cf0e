"""Calls a camera's ONVIF services, logging in by whichever means it takes. These calls block."""

import secrets
from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import Element

from activevision.errors import DeviceError
from activevision.hardware.driver import Refused
from activevision.hardware.http import HttpClient, LoginRefused
from activevision.hardware.onvif.xml import NAMESPACES, Markup, envelope, parse, tag, text, username_token

DEVICE_PATH = "/onvif/device_service"
_CLOCK_FIELDS = ("Year", "Month", "Day", "Hour", "Minute", "Second")


class OnvifClient:
    def __init__(self, http: HttpClient) -> None:
        self._http, self.address = http, http.address
        path = self.address.target.partition("?")[0]
        self.paths = dict.fromkeys(("tds", "trt", "tptz"), path if len(path) > 1 else DEVICE_PATH)
        self._offset: timedelta | None = None  # of the camera's clock; None until it asks for a token

    def call(self, operation: str, *children: Markup) -> Element:
        """`operation` has its service's prefix, as in tptz:Stop."""
        try:
            return self._post(operation, children, self._offset)
        except LoginRefused as refusal:
            # The clock may have been reset, and some cameras call local time UTC yet check the true one.
            for offset in dict.fromkeys((self._clock_offset(), timedelta())):
                try:
                    reply = self._post(operation, children, offset)
                except LoginRefused:
                    continue
                self._offset = offset
                return reply
            raise refusal from None

    def _clock_offset(self) -> timedelta:
        try:
            clock = self._post("tds:GetSystemDateAndTime", (), None).find(".//UTCDateTime")
            year, month, day, hour, minute, second = (int(text(clock, name)) for name in _CLOCK_FIELDS)
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC) - datetime.now(UTC)
        except (LoginRefused, Refused, ValueError, OverflowError):
            return timedelta()

    def _post(self, operation: str, children: tuple[Markup, ...], offset: timedelta | None) -> Element:
        (prefix, name), host, headers = operation.split(":"), self.address.host, []
        if offset is not None:
            created = (datetime.now(UTC) + offset).strftime("%Y-%m-%dT%H:%M:%SZ")
            headers.append(
                username_token(self.address.user, self.address.password, secrets.token_bytes(16), created)
            )
        kind = f'application/soap+xml; charset=utf-8; action="{NAMESPACES[prefix]}/{name}"'
        request = envelope(tag(operation, *children), *headers)
        response = self._http.send(
            self.paths[prefix], request, {"Content-Type": kind}, name != "RelativeMove"
        )
        body = self._http.read(response)
        if response.status_code not in (200, 400, 500):
            raise self._http.failure(response.status_code)
        reply = parse(body, host)
        if (fault := reply.find(".//Fault")) is not None:  # with any status, 200 included
            words = " ".join(" ".join(fault.itertext()).split())
            if "notauthorized" in words.lower().replace(" ", "") or "FailedAuthentication" in words:
                raise LoginRefused(host)
            raise Refused(
                f"the camera at {host} refused {name} ({words[:120]!r});"
                f" check that PTZ is enabled for this user"
            )
        if reply.tag != "Envelope":
            raise DeviceError(
                f"the reply of {host} is not ONVIF's; check the port, and that ONVIF is enabled"
            )
        return reply
