"""A model server's list of models and its stream, from a mock on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from moorline_indexer.errors import MoorlineError
from moorline_indexer.network import is_this_machine
from moorline_server.models.backend import Stop
from moorline_server.models.backends.remote import RemoteBackend
from moorline_server.models.backends.service import Service

LOCAL = {"name": "qwen2.5-coder:7b-base"}
CLOUD = {"name": "big:480b-cloud"}
RENAMED_CLOUD = {"name": "mine:latest", "remote_model": "big:480b", "remote_host": "https://cloud.example:443"}


class Ollama(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("Ollama is running" if self.path == "/" else json.dumps({"models": self.server.models}))

    def do_POST(self):
        self.server.asked.add(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"])
        self._send("".join(json.dumps({"response": it}, ensure_ascii=False) + "\n" for it in self.server.pieces))

    def _send(self, text):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_): ...


@pytest.fixture
def ollama():
    with ThreadingHTTPServer(("127.0.0.1", 0), Ollama) as server:
        server.url, server.asked, server.pieces = f"http://127.0.0.1:{server.server_port}", set(), ["x"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("models", "name", "chosen"),
    [
        ([CLOUD, LOCAL], "", LOCAL["name"]),
        ([RENAMED_CLOUD, {"name": "big:cloud"}, LOCAL], "", LOCAL["name"]),
        ([CLOUD], "smollm2-135m", "smollm2-135m"),
        ([LOCAL], "smollm2-135m", LOCAL["name"]),
        ([CLOUD, LOCAL], CLOUD["name"], CLOUD["name"]),
    ],
)
def test_a_cloud_model_gets_code_only_if_it_is_named(ollama, models, name, chosen):
    ollama.models = models
    RemoteBackend(ollama.url, name).measure_speed()
    assert ollama.asked == {chosen}


def test_with_only_cloud_models_nothing_is_sent(ollama):
    ollama.models = [CLOUD, RENAMED_CLOUD]
    with pytest.raises(MoorlineError, match="only cloud models"):
        RemoteBackend(ollama.url, "")
    assert not ollama.asked


def test_only_a_line_feed_ends_a_line_of_the_stream(ollama):
    ollama.pieces = ["a\u2028b", "\u2029", "c\x85d"]
    stream = Service(ollama.url).complete("m", "", 3)
    assert [step[0][0].decode() for step in iter(lambda: stream.next(Stop()), None)] == ollama.pieces


def test_no_proxy_stands_before_this_machine():
    here = ["localhost", "LocalHost.", "ollama.localhost", "127.0.0.1", "127.0.1.1", "[::1]", "0.0.0.0"]
    elsewhere = ["localhost.example", "notlocalhost", "192.0.2.1"]
    assert [host for host in here + elsewhere if is_this_machine(f"http://{host}:1")] == here


def test_a_proxy_that_makes_no_sense_is_named(monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(MoorlineError, match="proxies"):
        Service("http://models.example")
