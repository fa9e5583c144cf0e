"""One request at a time to a VISCA camera, over Sony's framing, raw UDP or raw TCP."""

import socket
from contextlib import suppress

import trio

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Refused
from activevision.hardware.visca import messages
from activevision.hardware.visca.messages import Splitter, framed

PORTS = {"sony": messages.SONY_PORT, "udp": messages.RAW_UDP_PORT, "tcp": messages.RAW_TCP_PORT}
REPLY_S, TRIES = 0.6, 3
ACK, DONE, ERROR, BUFFER_FULL, CANCELLED = 4, 5, 6, 3, 4


class Link:
    """Replies are matched by their kind and length. Cameras get addresses and sequence numbers wrong."""

    def __init__(self, address: Address) -> None:
        usual = next((name for name, port in PORTS.items() if port == address.port), "sony")
        self.host, self._framing = (
            address.host,
            address.option("framing", tuple(dict.fromkeys((usual, *PORTS)))),
        )
        self._peer = (address.hostname, address.port or PORTS[self._framing])
        self._socket: trio.socket.SocketType | None = None
        self._turn, self._splitter, self._sequence = trio.StrictFIFOLock(), Splitter(), 0
        self._answered, self._binds_own_port = False, False

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    async def command(self, body: bytes, repeatable: bool = True) -> None:
        await self._exchange(body, (), TRIES if repeatable else 1)

    async def ask(self, body: bytes, lengths: tuple[int, ...]) -> bytes:
        """The answer, which has one of these lengths."""
        return await self._exchange(body, lengths, TRIES)

    async def _exchange(self, body: bytes, lengths: tuple[int, ...], tries: int) -> bytes:
        async with self._turn:
            for _ in range(tries):
                # Shielded, so that the reply is not left for the next request to take as its own.
                with trio.move_on_after(REPLY_S, shield=True), suppress(OSError):
                    if (answer := await self._once(body, lengths)) is not None:
                        self._answered = True
                        return answer
                self.close()
                # Sony's cameras answer to their own port's number, wherever the request came from.
                self._binds_own_port ^= self._framing == "sony" and not self._answered
        raise DeviceError(
            f"no answer from the camera at {self.host};"
            f" check its address and port, and ?framing=sony, udp or tcp"
        )

    async def _connect(self) -> trio.socket.SocketType:
        kind = socket.SOCK_STREAM if self._framing == "tcp" else socket.SOCK_DGRAM
        family, *_, peer = (await trio.socket.getaddrinfo(*self._peer, type=kind))[0]
        self._socket = opened = trio.socket.socket(family, kind)
        await opened.connect(peer)
        if self._binds_own_port:
            here = opened.getsockname()[0]
            opened.close()
            self._socket = opened = trio.socket.socket(family, kind)
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # several cameras share the port
            await opened.bind((here, self._peer[1]))
            await opened.connect(peer)
        self._splitter, self._sequence = Splitter(), 0
        if self._framing == "sony":
            await opened.send(framed(messages.CONTROL, b"\x01", 0))
        return opened

    async def _once(self, body: bytes, lengths: tuple[int, ...]) -> bytes | None:
        opened, message = self._socket or await self._connect(), b"\x81" + body + b"\xff"
        self._sequence += 1
        kind = messages.INQUIRY if lengths else messages.COMMAND
        await opened.send(framed(kind, message, self._sequence) if self._framing == "sony" else message)
        while data := await opened.recv(4096):
            if self._framing == "sony":
                if data[:2] != messages.REPLY.to_bytes(2):
                    if data[8:9] == b"\x0f":
                        return None  # a bad sequence number, which reconnecting resets
                    continue
                data = data[messages.HEADER.size :]
            for reply in self._splitter.feed(data):
                code, rest = reply[0] >> 4, reply[1:]
                if code == ERROR and rest[:1] == bytes([BUFFER_FULL]):
                    await trio.sleep(REPLY_S / 2)
                    return None
                if code == ERROR and rest[:1] != bytes([CANCELLED]):  # that one is about an earlier move
                    raise Refused(
                        f"the camera at {self.host} refused a command (error {rest.hex()});"
                        f" check ?model= and that it is on"
                    )
                if (code == DONE and len(rest) in lengths) or (code == ACK and not lengths):
                    return rest
        return None
