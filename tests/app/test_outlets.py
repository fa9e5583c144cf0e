import json
import queue
import shutil
import socket
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from activevision.app.output import outlets


def test_a_stalled_receiver_holds_nothing_up_and_is_told_what_it_missed(monkeypatch, caplog):
    monkeypatch.setattr(outlets, "MOST_QUEUED", 3)
    stalled, released, got = threading.Event(), threading.Event(), []
    with closing(
        outlets.Outlet("It", lambda record: (stalled.set(), released.wait(), got.append(record)))
    ) as outlet:
        for number in range(10):
            outlet.put(number)
            stalled.wait()
        released.set()
    assert got == [0, {"event": "dropped", "count": 6}, 7, 8, 9] and "dropped" in caplog.text


def test_a_webhook_that_fails_at_first_gets_everything_in_order(caplog):
    got, statuses = queue.Queue(), iter([500, 200, 200])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            record, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), next(statuses)
            self.send_response(status)
            self.end_headers()
            got.put((status, record["n"]))

        def log_message(self, *_):
            pass

    with (
        HTTPServer(("127.0.0.1", 0), Handler) as server,
        closing(outlets.webhook(f"http://127.0.0.1:{server.server_port}/s3cret")) as outlet,
    ):
        for number in range(2):
            outlet.put({"n": number})
        for _ in range(3):
            server.handle_request()
    assert [got.get() for _ in range(3)] == [(500, 0), (200, 0), (200, 1)] and "s3cret" not in caplog.text


@pytest.mark.skipif(not shutil.which("mosquitto"), reason="needs the mosquitto broker on the PATH")
def test_events_reach_an_mqtt_broker(tmp_path):
    mqtt = pytest.importorskip("paho.mqtt.client")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen(
        ["mosquitto", "-c", tmp_path / "broker.conf"], stderr=subprocess.PIPE, text=True
    ) as broker:
        try:
            while "running" not in (line := broker.stderr.readline()):
                assert line
            got, listener = queue.Queue(), mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
            listener.on_subscribe = listener.on_message = lambda *arguments: got.put(arguments[2])
            listener.connect("127.0.0.1", port)
            listener.subscribe("shed/#")
            listener.loop_start()
            got.get(timeout=20)
            with closing(outlets.mqtt(f"mqtt://127.0.0.1:{port}/shed")) as outlet:
                outlet.put({"event": "gone", "target": "ü"})
                message = got.get(timeout=20)
            listener.disconnect()
            listener.loop_stop()
        finally:
            broker.terminate()
    assert (message.topic, json.loads(message.payload)["target"]) == ("shed/gone", "ü")
