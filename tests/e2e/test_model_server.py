"""Through `model_url`, against a server on loopback whose scripted model has a real vocabulary."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from moorline_server.completion.engine import Engine
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from moorline_server.models.backends import service
from moorline_server.models.backends.remote import RemoteBackend
from moorline_server.models.loading import load_model
from moorline_server.settings import Settings
from support.scripted import ScriptedModel
from support.workspaces import resolver_of, write

MAIL = "#- mail.py\nclass Outbox:\n    def enqueue_letter(self, to): ...\n#- a.py\nfrom mail import Outbox\nbox = Outbox()\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = "Qwen2.5-Coder-7B" if self.server.family == "qwen" else "SmolLM2"
        self._start()
        self.wfile.write(json.dumps({"data": [{"id": name}], "default_generation_settings": self.server.slot}).encode())

    def do_POST(self):
        body, model = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.model
        time.sleep(0 if self.server.prompts else self.server.loads_for)
        self.server.prompts.append(body["prompt"])
        markers = {spelling: token for token, spelling in model.spellings.items()}
        parts = re.split(r"(<\|\w+\|>)", body["prompt"])
        tokens = sum(((markers[it],) if it in markers else model.tokenizer.encode(it) for it in parts), ())
        events = []
        while len(events) < body["max_tokens"]:
            logits = model.predict(tokens, 1, Stop())[0]
            best = np.flatnonzero(logits > -9)[np.argsort(-logits[logits > -9])].tolist()
            stated = [
                {"token": "", "bytes": list(model.tokenizer.pieces[it]), "logprob": float(logits[it])} for it in best
            ]
            events.append({"choices": [{"logprobs": {"content": [stated[0] | {"top_logprobs": stated}]}}]})
            tokens += (best[0],)
            if not stated[0]["bytes"]:
                break
        self._start()
        self.wfile.write(b"".join(b"data: %s\n\n" % json.dumps(event).encode() for event in events))

    def _start(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_): ...


@pytest.fixture
def server(family):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.family, server.prompts, server.slot, server.loads_for = family, [], {}, 0
        server.model = ScriptedModel(family, "", "")
        server.load = lambda: load_model(Settings(model_url=f"http://127.0.0.1:{server.server_port}"), lambda *_: None)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def engine_at(server, root, code, writes):
    context, loaded = write(root, f"{MAIL}{code}\n"), server.load()
    server.model = ScriptedModel(server.family, context.line_prefix, writes)
    server.prompts.clear()
    return Engine(loaded, Retriever(Workspace(resolver_of(root))), "work"), context


@pytest.mark.parametrize("typed", [2, 6, 7, 10, 15, 22, 24])
def test_a_sure_line_is_offered_wherever_the_cursor_splits_a_token(server, root, typed):
    line = 'box = box.enqueue_letter("日本語")'[3:]
    engine, context = engine_at(server, root, f"box{line[:typed]}$0", line[typed:] + "\n")
    assert engine.suggest(Request(context, False), Stop()).text == line[typed:]


def test_a_real_member_takes_the_place_of_an_invented_one(server, root):
    engine, context = engine_at(server, root, "run = box.$0", "push_letter")
    assert engine.suggest(Request(context, True), Stop()).text == "enqueue_letter"


def test_typing_along_asks_the_server_nothing(server, root):
    engine, context = engine_at(server, root, "sent = $0", "box.enqueue_letter(box)\n")
    text, asked = engine.suggest(Request(context, False), Stop()).text, len(server.prompts)
    for typed in range(1, len(text)):
        assert engine.suggest(Request(context.after_typing(text[:typed]), False), Stop()).text == text[typed:]
    assert len(server.prompts) == asked


@pytest.mark.parametrize("family", ["qwen"])
@pytest.mark.parametrize(("slot", "context_size"), [({}, 1_536), ({"n_ctx": 2_048}, 2_048)])
def test_a_cold_server_is_waited_for_and_its_prompts_fit_its_context(server, monkeypatch, slot, context_size):
    monkeypatch.setattr(service, "ANSWER_SECONDS", 2.5)
    monkeypatch.setattr(RemoteBackend, "measure_speed", on_a_gpu())
    server.slot, server.loads_for = slot, 3 * bool(slot)
    assert server.load().profile.context_size == context_size


def on_a_gpu():
    """The real measurement, with the result of a GPU."""
    measure = RemoteBackend.measure_speed
    return lambda backend: measure(backend) and 9_000
