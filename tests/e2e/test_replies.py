"""Every request gets a reply, however wrong or untimely it is."""

import json
import subprocess

import pytest

from benchmarks.harness.client import PROGRAM, wait_for

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, NOT_INITIALIZED = -32700, -32600, -32601, -32602, -32002
INITIALIZE = {"processId": None, "rootUri": None, "capabilities": {}}
DOCUMENT, START = {"uri": "untitled:a"}, {"line": 0, "character": 0}
AT_A_PLACE = [f"textDocument/{it}" for it in ("inlineCompletion", "completion", "definition", "references")]


class Wire:
    """Sends any bytes at all, which the benchmarks' client does not."""

    def __init__(self, *flags):
        self.notified = set()
        self.process = subprocess.Popen([PROGRAM, "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, body):
        body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0"} | body).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()
        return self

    def reply(self):
        while True:
            length = int(self.process.stdout.readline().partition(b":")[2])
            while self.process.stdout.readline().strip():
                pass
            if "method" not in (message := json.loads(self.process.stdout.read(length))):
                return message
            self.notified.add(message["method"])

    def refusal(self, body):
        reply = self.send(body).reply()
        return reply["id"], reply["error"]["code"]


@pytest.fixture(scope="module")
def wire():
    with (wire := Wire()).process:
        wire.send({"id": 0, "method": "initialize", "params": INITIALIZE}).reply()
        yield wire


@pytest.mark.parametrize("method", [*AT_A_PLACE, "workspace/symbol", "workspace/executeCommand"])
@pytest.mark.parametrize("params", [{}, *({"params": it} for it in (None, {}, [], 7, {"textDocument": None}))])
def test_missing_parameters(wire, method, params):
    assert wire.refusal({"id": "a", "method": method, **params}) == ("a", INVALID_PARAMS)


@pytest.mark.parametrize("method", AT_A_PLACE)
@pytest.mark.parametrize("wrong", [{"line": -1}, {"character": -1}, {"line": 2**40}, {"line": "top"}, {"line": None}])
def test_an_impossible_position(wire, method, wrong):
    context = {"triggerKind": 1, "includeDeclaration": True}
    params = {"textDocument": DOCUMENT, "position": START | wrong, "context": context}
    assert wire.refusal({"id": 1, "method": method, "params": params}) == (1, INVALID_PARAMS)


def test_the_error_names_what_is_missing(wire):
    params = {"textDocument": DOCUMENT, "position": START}
    error = wire.send({"id": 1, "method": AT_A_PLACE[0], "params": params}).reply()["error"]
    assert error["message"] == "The parameters of textDocument/inlineCompletion are wrong: missing params.context."


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"id": 1, "method": "no/such"}, (1, NO_SUCH_METHOD)),
        ({"id": 1, "method": "$/noSuch", "params": {"jsonrpc": "2.0", "id": 2}}, (1, NO_SUCH_METHOD)),
        ({"id": 1, "method": "initialize", "params": INITIALIZE}, (1, INVALID_REQUEST)),
        ({"id": 1, "method": 5}, (1, INVALID_REQUEST)),
        ({"id": 1, "method": ""}, (1, INVALID_REQUEST)),
        ({"id": 1, "method": "shutdown", "jsonrpc": "1.0"}, (1, INVALID_REQUEST)),
        ({"id": 1, "method": "textDocument/didClose", "params": {"textDocument": DOCUMENT}}, (1, INVALID_REQUEST)),
        (b'{"id": 1, "method": "shutdown"}', (1, INVALID_REQUEST)),
        (b"[]", (None, INVALID_REQUEST)),
        (b'{"id": 1, "meth', (None, PARSE_ERROR)),
        (b'"\xff"', (None, PARSE_ERROR)),
        pytest.param(b"[" * 99_999, (None, PARSE_ERROR), id="deep"),
    ],
)
def test_what_is_not_a_request_of_ours(wire, body, expected):
    assert wire.refusal(body) == expected


def test_a_wrong_notification_gets_no_reply_and_stops_nothing(wire):
    wire.send({"method": "textDocument/didOpen"}).send({"method": "$/cancelRequest"})
    reply = wire.send({"id": 1, "method": "workspace/symbol", "params": {"query": "a"}}).reply()
    assert (reply["id"], reply["result"]) == (1, [])


def test_requests_out_of_turn():
    symbols = {"id": 1, "method": "workspace/symbol", "params": {"query": "a"}}
    with (wire := Wire()).process:
        assert wire.refusal(symbols) == (1, NOT_INITIALIZED)
        assert wire.refusal({"id": 0, "method": "initialize"}) == (0, INVALID_PARAMS)
        wire.send({"id": 0, "method": "initialize", "params": INITIALIZE}).send(symbols)
        assert ("capabilities" in wire.reply()["result"], wire.reply()["result"]) == (True, [])
        assert wire.send({"id": 2, "method": "shutdown"}).reply()["result"] is None
        assert wire.refusal(symbols) == (1, INVALID_REQUEST)
        assert wire.send({"method": "exit"}).process.wait(30) == 0


def test_a_plain_client_gets_ghost_text_and_no_notification_of_ours():
    stats = {"id": 1, "method": "workspace/executeCommand", "params": {"command": "moorline.stats"}}
    with (plain := Wire("--plain")).process, (usual := Wire()).process:
        offered = plain.send({"id": 0, "method": "initialize", "params": INITIALIZE}).reply()["result"]["capabilities"]
        usual.send({"id": 0, "method": "initialize", "params": INITIALIZE}).reply()
        for wire in (plain, usual):
            wire.send({"method": "initialized", "params": {}})
        wait_for(lambda: all(it.send(stats).reply() for it in (usual, plain)) and "moorline/status" in usual.notified)
    assert offered["inlineCompletionProvider"]  # Emacs reads an empty object as null
    assert "completionProvider" not in offered
    assert not any(it.startswith("moorline/") for it in plain.notified)
