"""VISCA as a Sony SRG-300H speaks it, in any of the three framings. Video is on a web port of its own."""

from socketserver import BaseRequestHandler
from typing import Any

from activevision.hardware.visca import messages
from activevision.hardware.visca.messages import (
    HEADER,
    MODELS,
    ZOOM_END,
    Model,
    Splitter,
    framed,
    from_nibbles,
    to_nibbles,
)
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.web import Reply, Request, challenge, motion_jpeg

ACK, DONE, SYNTAX_ERROR = b"\x41", b"\x51", b"\x60\x02"


def model_of(device: Device) -> str:
    return "srg-360she" if "one-speed" in device.quirks else "srg-300h"


def _format(device: Device) -> tuple[Model, int]:
    """The model, and the nibbles of each angle."""
    model = MODELS[model_of(device)]
    return model, 5 if model.one_speed else 4


def _carry_out(device: Device, kind: bytes, data: bytes) -> bool:
    model, nibbles = _format(device)
    if kind == messages.DRIVE and len(data) == 4 and (all(data[:2]) or "no-zero-speed" not in device.quirks):
        pan, tilt = ({1: -1, 2: 1}.get(way, 0) * rate for rate, way in zip(data[:2], data[2:], strict=True))
        device.drive((pan / messages.TOP_PAN_SPEED, -tilt / messages.TOP_TILT_SPEED, None))
    elif kind == messages.ZOOM_DRIVE and len(data) == 1:
        device.drive((None, None, {2: 1, 3: -1}.get(data[0] >> 4, 0) * ((data[0] & 7) + 1) / 8))
    elif (
        kind in (messages.ABSOLUTE, messages.RELATIVE) and len(data) == 2 + 2 * nibbles and device.takes_goals
    ):
        if data[1] not in ([0] if model.one_speed else range(1, model.top_tilt_speed + 1)):
            return False
        pan_units, tilt_units = from_nibbles(data[2:-nibbles]), from_nibbles(data[-nibbles:])
        goal = (pan_units / model.units_a_degree, tilt_units / model.units_a_degree, None)
        device.go_to(goal, kind == messages.RELATIVE)
    elif kind == messages.ZOOM_TO and len(data) == 4 and device.takes_goals:
        device.go_to((None, None, from_nibbles(data) / ZOOM_END))
    else:
        return False
    return True


def replies(device: Device, body: bytes) -> list[bytes]:
    (*angles, zoom), (model, nibbles) = device.told_position() or (0, 0, 0), _format(device)
    answers = {
        messages.ASK_POSITION: b"".join(
            to_nibbles(angle * model.units_a_degree, nibbles) for angle in angles
        ),
        messages.ASK_ZOOM: to_nibbles(zoom * ZOOM_END, 4),
    }
    if body in answers and device.reports_position:
        bodies = [b"\x50" + answers[body]]
    else:
        bodies = [ACK, DONE] if _carry_out(device, body[:3], body[3:]) else [SYNTAX_ERROR]
    if "interleaved" in device.quirks:  # an earlier command's completion comes first
        return [b"\xa0" + each + b"\xff" for each in (b"\x52", *bodies)]
    return [b"\x90" + each + b"\xff" for each in bodies]


class _Handler(BaseRequestHandler):
    def __init__(self, device: Device, *arguments: Any) -> None:
        self._device = device
        super().__init__(*arguments)


class Datagrams(_Handler):
    """Sony's framing is told from the raw one by the first byte."""

    def handle(self) -> None:
        (data, udp), device = self.request, self._device
        if device.offline or not data:
            return
        if data[0] & 0x80:
            answers = [reply for body in Splitter().feed(data) for reply in replies(device, body)]
        elif len(data) > HEADER.size:
            kind, _, sequence = HEADER.unpack_from(data)
            sequence = 1 if "sequence-one" in device.quirks else sequence
            bodies = Splitter().feed(data[HEADER.size :])
            answers = [
                framed(messages.REPLY, reply, sequence) for body in bodies for reply in replies(device, body)
            ]
            answers += [framed(messages.CONTROL_REPLY, b"\x01", sequence)] * (kind == messages.CONTROL)
        else:
            return
        host, port = self.client_address
        for answer in answers:
            udp.sendto(answer, (host, udp.getsockname()[1] if "fixed-reply-port" in device.quirks else port))


class Connection(_Handler):
    def handle(self) -> None:
        splitter = Splitter()
        try:
            while (data := self.request.recv(256)) and not self._device.offline:
                self.request.sendall(
                    b"".join(reply for body in splitter.feed(data) for reply in replies(self._device, body))
                )
        except ConnectionError:
            return


def site(device: Device, request: Request) -> Reply:
    return motion_jpeg(device) if request.admitted else challenge(device)
