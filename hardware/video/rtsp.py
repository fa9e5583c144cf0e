"""RTSP over TCP or UDP, and over TLS."""

import selectors
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from activevision.arrays import Image
from activevision.errors import DeviceError
from activevision.hardware import tls
from activevision.hardware.address import Address
from activevision.hardware.http import TIMEOUT_S, LoginRefused

RTSPS_PORT, LOOPBACK = 322, "127.0.0.1"
_OPTIONS = {
    "rtsp_transport": "tcp+udp",
    "rtsp_flags": "prefer_tcp",  # a packet that UDP loses smears the picture until the next key frame
    "allowed_media_types": "video",
    "buffer_size": "4000000",
    "fflags": "nobuffer",
    "flags": "low_delay",
    "analyzeduration": "500000",
}


def _relay(listener: socket.socket, camera: ssl.SSLSocket) -> None:
    with suppress(OSError), camera, selectors.DefaultSelector() as selector:
        with listener:
            decoder = listener.accept()[0]
        with decoder:
            selector.register(decoder, selectors.EVENT_READ, camera)
            selector.register(camera, selectors.EVENT_READ, decoder)
            while True:
                for key, _ in selector.select():
                    source = camera if key.data is decoder else decoder
                    source.setblocking(False)  # a record of TLS's own holds no data to wait for
                    with suppress(ssl.SSLWantReadError):
                        if not (data := source.recv(1 << 16)):
                            return
                        key.data.settimeout(TIMEOUT_S)
                        key.data.sendall(data)


def _tunnelled(address: Address) -> Address:
    """FFmpeg cannot pin a certificate, so it reads through one connection of ours, which can."""
    camera = tls.connect(address.hostname, address.port or RTSPS_PORT)
    listener = socket.create_server((LOOPBACK, 0))
    listener.settimeout(2 * TIMEOUT_S)
    local = replace(address, scheme="rtsp", host=f"{LOOPBACK}:{listener.getsockname()[1]}")
    threading.Thread(target=_relay, args=(listener, camera), daemon=True).start()
    return local


def rtsp(address: Address) -> Iterator[Callable[[], Image]]:
    import av

    secure = address.scheme == "rtsps"
    options = _OPTIONS | ({"rtsp_transport": "tcp"} if secure else {})
    try:
        url = (_tunnelled(address) if secure else address).with_login()
        with av.open(url, options=options, timeout=(2 * TIMEOUT_S, TIMEOUT_S)) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "SLICE"  # each frame thread would add a frame of delay
            for packet in container.demux(stream):
                with suppress(av.InvalidDataError):  # a lost packet spoils one frame, not the stream
                    for frame in packet.decode():
                        pixel_aspect = min(max(stream.codec_context.sample_aspect_ratio or 1, 0.4), 2.5)
                        if not frame.is_corrupt:
                            yield partial(
                                frame.to_ndarray, width=round(frame.width * pixel_aspect), format="bgr24"
                            )
        return
    except (av.FFmpegError, IndexError, OSError) as error:
        refused = isinstance(error, av.HTTPUnauthorizedError)
    # Raised out here, because the library's error quotes the password and must not be chained.
    raise (
        LoginRefused(address)
        if refused
        else DeviceError(f"no RTSP video from {address.host}; check the port and the path")
    )
