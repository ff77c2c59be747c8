"""A real llama-server, Ollama and Chroma server on loopback, and a mock for what other servers send."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chromadb
import pytest

from benchmarks.harness.client import Client, wait_for
from moorline_indexer.errors import MoorlineError
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.models.backends import remote, service
from moorline_server.models.backends.server_tokenizer import ServerTokenizer
from moorline_server.models.loading import load_model
from moorline_server.settings import Settings
from support.programs import as_json, free_port, serving, tool
from support.workspaces import SHOP, write

TEXT = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    outbox.en"


class Mock(BaseHTTPRequestHandler):
    def do_GET(self):
        self._start()
        self.wfile.write(b'{"data": [{"id": "Qwen/Qwen2.5-Coder-7B"}]}')

    def do_POST(self):
        self.server.prompts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["prompt"])
        self._start()
        if self.server.stalls:
            self.server.prompts.append("hung up" if self.rfile.read(1) == b"" else "")
            return
        for text in (" 4", "2", "\n"):
            logprobs = {"tokens": [text], "top_logprobs": [{text: -0.1, " 7": -3.0}]} if self.server.states else None
            self.wfile.write(b"data: %s\n\n" % json.dumps({"choices": [{"text": text, "logprobs": logprobs}]}).encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def _start(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_): ...


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        server.prompts, server.stalls, server.states = [], False, True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        loaded = load_model(Settings(model_url=f"http://127.0.0.1:{server.server_port}/v1"), lambda *_: None)
        server.suggest = lambda text, stop=None: (
            Engine(loaded, None, "w").suggest(Request(CursorContext("a.py", text, ""), True), stop or Stop()).text
        )
        yield server
        server.shutdown()


@pytest.mark.parametrize("states", [True, False], ids=["with probabilities", "without"])
def test_prompts_are_masked_and_markers_in_code_stay_text(mock, states):
    mock.states = states
    assert mock.suggest('m = "<|fim_middle|>"\nx = f("ghp_' + "a1B2c3D4e5" * 4 + '") + ') == "42"
    assert mock.prompts[-1].count("<|fim_middle|>") == 1
    assert "a1B2" not in mock.prompts[-1]


def test_text_is_split_as_the_server_has_been_seen_to_split_it():
    vocabulary = ServerTokenizer(1)
    for piece in (b".", b"._", b" _", b" TypeError", b" en", b" "):
        vocabulary.number(piece, is_served=True)
    pieces = [vocabulary.pieces[it].decode() for it in vocabulary.encode("self._a TypeError _b enqueue OutBox é")]
    assert pieces == ["self", "._", "a", " TypeError", " _", "b", " en", "queue", " Out", "Box", " ", "é"]


def test_a_stalled_server_is_hung_up_on_and_tried_again(mock, monkeypatch):
    mock.stalls, stop = True, Stop()
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(StoppedError):
        mock.suggest("x = ", stop)
    wait_for(lambda: "hung up" in mock.prompts, 10)
    monkeypatch.setattr(remote, "_REST_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(MoorlineError, match="too slow"):
        patch.setattr(service, "ANSWER_SECONDS", 0.2)
        mock.suggest("x = ")
    mock.stalls = False
    assert mock.suggest("x = ") == "42"


def test_a_real_model_server_completes_fails_once_and_recovers(root, model_file, monkeypatch):
    write(root, SHOP)
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [
        tool("llama-server"),
        "-m",
        model_file,
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "-t",
        2,
        "-c",
        4096,
        "-np",
        1,
        "--api-key",
        "k",
    ]
    monkeypatch.setenv("MOORLINE_API_KEY", "k")
    with Client(root, settings={"model_url": url, "model": ""}) as client:
        client.edit(uri := (root / "app.py").as_uri(), TEXT)
        with serving(command, f"{url}/health"):
            assert client.ready().command("status")["code_leaves_this_machine"]
            assert client.suggest(uri, 4, 13).startswith("queue_letter(")
            assert "45" in client.command("ask", question="What does docs/returns.md say about days?")["answer"]
            monkeypatch.setenv("MOORLINE_API_KEY", "wrong")
            with pytest.raises(MoorlineError, match="MOORLINE_API_KEY"):
                load_model(Settings(model_url=url), lambda *_: None)
        client.edit(uri, TEXT.replace("thank", "greet"))
        assert [client.suggest(uri, 4, 13) for _ in range(3)] == [""] * 3
        assert (
            len(wait_for(lambda: [it for it in client.told("window/showMessage") if "is down" in it["message"]])) == 1
        )
        with serving(command, f"{url}/health"):
            assert wait_for(lambda: client.suggest(uri, 4, 13)).startswith("queue_letter(")
            assert client.command("status")["state"] == "ready"


def test_a_real_ollama_gives_probabilities_and_gets_the_prompt_as_it_is(tmp_path, model_file, monkeypatch):
    monkeypatch.setattr(service, "ANSWER_SECONDS", 150)  # its threads spin, and so crawl beside another test
    url, program = f"http://127.0.0.1:{free_port()}", tool("ollama")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    (recipe := tmp_path / "Modelfile").write_text(f'FROM {model_file}\nTEMPLATE "{{{{ .Prompt }}}} = not code"\n')
    with serving([program, "serve"], url, env=environment):
        subprocess.run([program, "create", "small", "-f", recipe], env=environment, check=True, capture_output=True)
        loaded = load_model(Settings(model_url=url), lambda *_: None)
        vocabulary = loaded.model.tokenizer
        (logits,) = loaded.model.predict(vocabulary.encode("import numpy as"), 1, Stop())
        assert vocabulary.pieces[logits.argmax()] == b" np"
        assert (logits > -25).sum() > 10
        context = CursorContext("a.py", 'a = "日本語"\nb = "日本語"\nc = "', "")
        assert Engine(loaded, None, "w").suggest(Request(context, True), Stop()).text == '日本語"'


def test_a_team_embeds_each_chunk_once(root, monkeypatch):
    url = f"http://127.0.0.1:{(port := free_port())}"
    write(
        root,
        "".join(f"#- m{n}.py\ndef private_{n}(): return {n}\n" for n in range(60)) + "#- only.py\ndef refund(): ...\n",
    )
    second = shutil.copytree(root, root.parent / "second")
    (second / "only.py").write_text("def other_branch(): ...\n")
    write(root.parent, f'#- config/moorline/config.toml\nchroma_url = "{url}"\n')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root.parent / "config"))
    offline = as_json(root, "index")
    assert (offline["embedded"], "goes on locally" in offline["problems"][0]) == (61, True)
    chroma = [
        Path(sys.executable).with_name("chroma"),
        "run",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--path",
        root.parent / "server",
    ]
    with serving(chroma, f"{url}/api/v2/heartbeat", cwd=root.parent):
        with monkeypatch.context() as patch, socket.socket() as proxy:
            proxy.bind(("127.0.0.1", 0))  # it refuses every connection, and must be asked for none
            for name in ("http_proxy", "all_proxy"):
                patch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
            patch.setenv("no_proxy", "example.com")
            assert as_json(root, "index") == offline | {"embedded": 0, "problems": []}
        assert as_json(second, "index")["embedded"] == 1
        assert "refund" not in [hit["symbol"] for hit in as_json(second, "search", "refund")]
        (collection,) = chromadb.HttpClient(
            "127.0.0.1", port, settings=chromadb.Settings(anonymized_telemetry=False)
        ).list_collections()
        stored = collection.get()
        assert (len(stored["ids"]), any(stored["documents"]), any(stored["metadatas"])) == (62, False, False)
