"""SOAP envelopes, written and read. Cameras' prefixes and namespaces vary, so names are matched bare."""

import base64
import hashlib
from collections.abc import Mapping
from xml.etree.ElementTree import Element, ParseError
from xml.sax.saxutils import escape, quoteattr

import defusedxml
import defusedxml.ElementTree

from activevision.errors import DeviceError

ONVIF, WSS = "http://www.onvif.org", "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "tds": f"{ONVIF}/ver10/device/wsdl",
    "trt": f"{ONVIF}/ver10/media/wsdl",
    "tr2": f"{ONVIF}/ver20/media/wsdl",
    "tptz": f"{ONVIF}/ver20/ptz/wsdl",
    "tt": f"{ONVIF}/ver10/schema",
    "ter": f"{ONVIF}/ver10/error",
}
SPACES = f"{ONVIF}/ver10/tptz/"
GENERIC, DEGREES = (
    f"{SPACES}PanTiltSpaces/PositionGenericSpace",
    f"{SPACES}PanTiltSpaces/SphericalPositionSpaceDegrees",
)
TRANSLATION = f"{SPACES}PanTiltSpaces/TranslationGenericSpace"


class Markup(str):
    """Finished XML. Any other string is escaped."""


def tag(tag_name: str, /, *children: object, **attributes: object) -> Markup:
    inside = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    written = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return Markup(f"<{tag_name}{written}>{inside}</{tag_name}>")


def envelope(body: Markup, *headers: Markup, namespaces: Mapping[str, str] = NAMESPACES) -> bytes:
    declared = {f"xmlns:{prefix}": uri for prefix, uri in namespaces.items()}
    parts = [tag("s:Header", *headers)] * bool(headers) + [tag("s:Body", body)]
    return f'<?xml version="1.0" encoding="UTF-8"?>{tag("s:Envelope", *parts, **declared)}'.encode()


def password_digest(nonce: bytes, created: str, password: str) -> str:
    return base64.b64encode(
        hashlib.sha1(nonce + (created + password).encode(), usedforsecurity=False).digest()
    ).decode()


def username_token(user: str, password: str, nonce: bytes, created: str) -> Markup:
    token = tag(
        "UsernameToken",
        tag("Username", user),
        tag(
            "Password",
            password_digest(nonce, created, password),
            Type=f"{WSS}username-token-profile-1.0#PasswordDigest",
        ),
        tag(
            "Nonce",
            base64.b64encode(nonce).decode(),
            EncodingType=f"{WSS}soap-message-security-1.0#Base64Binary",
        ),
        tag("Created", created, xmlns=f"{WSS}wssecurity-utility-1.0.xsd"),
    )
    return tag("Security", token, xmlns=f"{WSS}wssecurity-secext-1.0.xsd")


def parse(data: bytes, sender: str) -> Element:
    """Without namespaces. Documents with a DTD are refused, as SOAP demands."""
    try:
        root = defusedxml.ElementTree.fromstring(data, forbid_dtd=True)
    except (ParseError, defusedxml.DefusedXmlException, ValueError, LookupError):
        raise DeviceError(
            f"the reply of {sender} is not ONVIF's XML; check the port, and that ONVIF is enabled"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text(element: Element | None, path: str) -> str:
    return ("" if element is None else element.findtext(f".//{path}") or "").strip()
