"""Where events go. Each receiver has its own queue and thread, so none can stall the gaze or another."""

import itertools
import json
import logging
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from activevision.errors import InputError
from activevision.hardware.address import Address

log = logging.getLogger(__name__)
MOST_QUEUED, TIMEOUT_S, CLOSING_S = 10_000, 5.0, 4.0
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 30.0
REJECTING = (400, 409, 413, 415, 422)  # HTTP's ways to say that the fault is in this one event
PATIENT_TRIES = 5
Record = dict[str, Any]


class Refused(RuntimeError):
    """The receiver answered, and did not take the event. If `for_good`, it never will."""

    def __init__(self, reason: str, for_good: bool) -> None:
        super().__init__(reason)
        self.for_good = for_good


class Outlet:
    """Delivers in order, at least once, and tells the receiver how many events were dropped.

    A full queue drops the oldest. An event that the receiver will not take is dropped, so that others pass.
    """

    def __init__(self, name: str, deliver: Callable[[Record], None]) -> None:
        self._name, self._deliver = name, deliver
        self._queue: deque[Record] = deque()
        self._changed, self._closing, self._dropped = threading.Condition(), threading.Event(), 0
        self._sending: Record | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, record: Record) -> None:
        with self._changed:
            if len(self._queue) >= MOST_QUEUED:
                self._queue.popleft()
                self._dropped += 1
                if self._dropped == 1:
                    log.warning(
                        "%s is %d events behind; the oldest are being dropped.", self._name, MOST_QUEUED
                    )
            self._queue.append(record)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self._thread.join(CLOSING_S)
        if lost := len(self._queue) + self._dropped + (self._sending is not None):
            log.warning("%s did not get %d events.", self._name, lost)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closing.is_set())
                if not self._queue:
                    return
                notice = {"event": "dropped", "count": self._dropped} if self._dropped else None
                self._sending, self._dropped = notice or self._queue.popleft(), 0
            try:
                if not self._send(self._sending):
                    return
            except Refused as refusal:
                if not notice:  # a receiver need not know that kind of event
                    log.warning("%s refuses an event (%s); it is dropped.", self._name, refusal)
                    with self._changed:
                        self._dropped += 1
            self._sending = None

    def _try(self, record: Record) -> Exception | None:
        try:
            self._deliver(record)
        except (OSError, RuntimeError, ValueError) as error:
            return error
        return None

    def _send(self, record: Record) -> bool:
        """False if the outlet closed first. Raises Refused if the fault is this record's."""
        pause_s, takes_others = FIRST_PAUSE_S, False
        for tries in itertools.count(1):
            last_try = self._closing.is_set()
            if (error := self._try(record)) is None:
                return True
            if isinstance(error, Refused) and (error.for_good or takes_others):
                raise error
            if tries == 1:  # the text of other errors may hold the receiver's secret
                cause = error if isinstance(error, Refused) else type(error).__name__
                log.warning("%s fails (%s); its events are kept and tried again.", self._name, cause)
            suspect = isinstance(error, Refused) and (tries >= PATIENT_TRIES or last_try)
            takes_others = suspect and self._overtake(max(tries - PATIENT_TRIES, 0))
            if not takes_others:
                if last_try:
                    break
                self._closing.wait(pause_s)
                pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
        return False

    def _overtake(self, turn: int) -> bool:
        """Sends a later event. A status such as 500 does not say whether all would fail, or only some."""
        with self._changed:
            if not self._queue:
                return False
            later = self._queue[turn % len(self._queue)]
        if self._try(later):
            return False
        with self._changed:
            self._queue = deque(each for each in self._queue if each is not later)
        return True


def standard_output() -> Outlet:
    def write(record: Record) -> None:
        try:
            print(json.dumps(record), flush=True)
        except BrokenPipeError:  # as after `| head`: nobody is left to stop the run
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            signal.raise_signal(signal.SIGINT)

    return Outlet("Standard output", write)


def webhook(url: str) -> Outlet:
    import requests  # slow, and most runs need none

    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        valid = False
    if not valid:
        raise InputError("--webhook needs a URL that starts with http:// or https://")

    def post(record: Record) -> None:
        with closing(
            requests.post(url, json=record, timeout=TIMEOUT_S, allow_redirects=False, stream=True)
        ) as response:
            if response.status_code >= 300:
                raise Refused(f"HTTP {response.status_code}", response.status_code in REJECTING)

    return Outlet("The webhook", post)


def mqtt(url: str) -> Outlet:
    """Each event goes to TOPIC/EVENT, with acknowledgement."""
    try:
        from paho.mqtt.client import CallbackAPIVersion, Client
    except ImportError:
        raise InputError(
            '--mqtt needs an extra; in the project\'s folder, run pip install ".[mqtt]"'
        ) from None
    address = Address.parse(url, os.environ.get("MQTT_PASSWORD"))
    topic = address.target.strip("/") or "activevision"
    if address.scheme not in ("mqtt", "mqtts") or {"+", "#"} & set(topic):
        raise InputError("--mqtt needs a URL like mqtt://user@192.0.2.5:1883/topic, without wildcards")
    client = Client(CallbackAPIVersion.VERSION2)
    if address.user:
        client.username_pw_set(address.user, address.password)
    if address.scheme == "mqtts":
        client.tls_set()
    client.connect_async(address.hostname, address.port or (8883 if address.scheme == "mqtts" else 1883))
    connected = threading.Event()
    client.on_connect = lambda _client, _data, _flags, reason, _: (
        None if reason.is_failure else connected.set()
    )
    client.on_disconnect = lambda *_: connected.clear()
    client.loop_start()

    def publish(record: Record) -> None:
        if not connected.wait(1):
            raise ConnectionError
        sent = client.publish(f"{topic}/{record['event']}", json.dumps(record), qos=1)
        sent.wait_for_publish(TIMEOUT_S)
        if not sent.is_published():
            raise TimeoutError

    return Outlet("The MQTT broker", publish)
