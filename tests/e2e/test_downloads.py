"""Downloads, from a mock of the hub on loopback."""

import hashlib
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.harness.client import PROGRAM, Client, wait_for
from support.ggufs import write_gguf
from support.programs import as_json, moorline

PRESET = "qwen2.5-coder-0.5b"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._start(0)

    def do_GET(self):
        hub, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        hub.starts.append(start)
        self._start(start)
        self.wfile.write(hub.data[start:-1_000])
        hub.may_finish.wait(60)
        self.wfile.write(hub.data[-1_000:])

    def _start(self, start):
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(self.server.data) - start)
        self.send_header("ETag", self.server.version)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def log_message(self, *_): ...


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.data = write_gguf(tmp_path / "m.gguf", "tiny", []).read_bytes() + bytes(25_000_000)
        server.version, server.starts, server.may_finish = (
            hashlib.sha256(server.data).hexdigest(),
            [],
            threading.Event(),
        )
        server.handle_error = lambda *_: None  # a client that is killed leaves a broken pipe
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        yield server
        server.may_finish.set()
        server.shutdown()


def test_a_download_resumes_after_a_break_and_can_be_removed(hub, root):
    with subprocess.Popen([PROGRAM, "models", "fetch", PRESET]) as process:
        wait_for(lambda: any(os.path.getsize(part) for part in root.parent.rglob("*.part")))
        process.kill()
    hub.may_finish.set()
    assert as_json(root, "models", "fetch", PRESET)[0]["on_disk_mb"] == 25
    assert hub.starts[0] == 0 < hub.starts[1]
    assert as_json(root, "models", "remove", PRESET)[0]["on_disk_mb"] == 0


def test_two_windows_share_one_download_and_show_its_size(hub):
    with Client(settings={"model": PRESET}) as first, Client(settings={"model": PRESET}) as second:
        wait_for(lambda: "of 25 MB" in first.command("status")["message"])
        wait_for(lambda: "another window" in second.command("status")["message"])
        hub.may_finish.set()
        first.ready()
        second.ready()
    assert hub.starts == [0]


def test_a_damaged_download_is_refused(hub, root):
    hub.version = "0" * 64
    hub.may_finish.set()
    assert "damaged" in moorline(root, "models", "fetch", PRESET, code=1).stderr
