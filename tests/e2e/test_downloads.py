"""Downloads, from a mock of the hub on loopback."""

import hashlib
import os
import select
import socket
import socketserver
import ssl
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
        if self.server.failures:
            self.send_error(self.server.failures.pop())
        else:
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
        server.failures = []
        server.handle_error = lambda *_: None  # a client that is killed leaves a broken pipe
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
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


def test_a_download_is_cancelled_from_its_progress_bar_and_resumes_later(hub, root):
    with Client(settings={"model": PRESET}, abilities={"window": {"workDoneProgress": True}}) as client:
        wait_for(lambda: "of 25 MB" in client.command("status")["message"])
        (bar,) = wait_for(lambda: [it for it in client.told("$/progress") if it["value"].get("cancellable")])
        client.notify("window/workDoneProgress/cancel", token=bar["token"])
        client.command("status")
        hub.may_finish.set()
        wait_for(lambda: "cancelled" in client.command("status")["message"])
    assert as_json(root, "models", "fetch", PRESET)[0]["on_disk_mb"] == 25
    assert hub.starts[0] == 0 < hub.starts[1]


def test_one_server_error_is_passed_over(hub, root):
    hub.failures = [503]
    hub.may_finish.set()
    assert as_json(root, "models", "fetch", PRESET)[0]["on_disk_mb"] == 25


class Socks(socketserver.StreamRequestHandler):
    """A SOCKS 5 proxy that leads to the mock hub, whatever it is asked for."""

    def handle(self):
        self.request.recv(64)
        self.request.sendall(b"\x05\x00")
        self.server.asked.append(self.request.recv(512))
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.hub_address) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while data := (end := select.select(list(other), [], [])[0][0]).recv(1 << 20):
                other[end].sendall(data)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(hub, root, monkeypatch, scheme):
    hub.may_finish.set()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads, proxy.asked, proxy.hub_address = True, [], hub.server_address
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        for name in [it for it in os.environ if it.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        assert as_json(root, "models", "fetch", PRESET)[0]["on_disk_mb"] == 25
        assert proxy.asked
        proxy.shutdown()


def test_a_companys_own_authority_is_named_as_the_cause_until_it_is_trusted(hub, root, tmp_path, monkeypatch):
    certificate, key = tmp_path / "company.pem", tmp_path / "company.key"
    subject = ["-subj", "/CN=company", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-out", certificate, "-keyout", key]
    subprocess.run(make, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = hub.get_request
    hub.get_request = lambda: (context.wrap_socket((pair := accept())[0], server_side=True), pair[1])
    hub.may_finish.set()
    monkeypatch.setenv("HF_ENDPOINT", f"https://127.0.0.1:{hub.server_port}")
    assert "certificate authority" in moorline(root, "models", "fetch", PRESET, code=1).stderr
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert as_json(root, "models", "fetch", PRESET)[0]["on_disk_mb"] == 25
