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


def posted(status_for, count, until):
    """What a webhook is sent, with its answers, until it has taken the event `until`."""
    got = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            record = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            name = record.get("n", record["event"])
            got.append((status_for(name, len(got)), name))
            self.send_response(got[-1][0])
            self.end_headers()

        def log_message(self, *_):
            pass

    with (
        HTTPServer(("127.0.0.1", 0), Handler) as server,
        closing(outlets.webhook(f"http://127.0.0.1:{server.server_port}/s3cret")) as outlet,
    ):
        server.timeout = 60
        for number in range(count):
            outlet.put({"event": "motion", "n": number})
        while (200, until) not in got:
            before = len(got)
            server.handle_request()
            assert before < len(got) < 100
    return got


def test_a_webhook_that_fails_at_first_gets_everything_in_order(caplog):
    assert posted(lambda _, seen: 200 if seen else 500, 2, 1) == [(500, 0), (200, 0), (200, 1)]
    assert "HTTP 500" in caplog.text and "s3cret" not in caplog.text


@pytest.mark.parametrize("told", [200, 400])
def test_an_event_that_a_webhook_rejects_blocks_no_other(caplog, told):
    got = posted(lambda name, _: {0: 400, "dropped": told}.get(name, 200), 2, 1)
    assert got == [(400, 0), (told, "dropped"), (200, 1)] and "HTTP 400" in caplog.text


def test_events_that_crash_a_webhook_block_no_other(monkeypatch):
    monkeypatch.setattr(outlets, "FIRST_PAUSE_S", 0.001)
    got = posted(lambda name, _: 500 if name in (0, 1) else 200, 5, 4)
    assert [name for status, name in got if status == 200] == [2, "dropped", 3, "dropped", 4]


@pytest.mark.parametrize("status", [401, 404, 429, 503])
def test_a_webhook_that_refuses_everything_for_long_loses_nothing(monkeypatch, status):
    monkeypatch.setattr(outlets, "FIRST_PAUSE_S", 0.001)
    got = posted(lambda _, seen: status if seen < 10 else 200, 3, 2)
    assert [name for status, name in got if status == 200] == [0, 1, 2]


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
