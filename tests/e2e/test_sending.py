"""What reaches `model_url` from an editor's session, as a mock server on loopback sees it."""

import base64
import json
import random
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.harness.client import Client
from support.repositories import git
from support.workspaces import write

SECRET = "x7Kq2mVt9Lz4Rw8b"
KEY_LINES = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(2_350)).decode(), 64)
PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])
# For each language: the key as a constant, and code with the cursor in it.
FILES = {
    "sign.py": (f'BLOB = """{PEM}"""\n', "def sign(payload):\n    digest = $0\n"),
    "sign.js": (f"const blob = `{PEM}`;\n", "function sign(payload) {\n  const digest = $0\n}\n"),
    "sign.go": (f"const blob = `{PEM}`\n", "func Sign(payload string) {\n\tdigest := $0\n}\n"),
}
WORKSPACE = f"""
    #- .gitignore
    local.py
    #- .moorlineignore
    hidden/
    #- moorline.toml
    exclude = ["private/"]
    #- db.py
    def open_database(host, password="{SECRET}"):
        return connect("host=db password={SECRET}")
    #- ../env/pyvenv.cfg
    #- ../env/lib/python3.11/site-packages/postbox/__init__.py
    class Letterbox:
        def drop_letter(self, addressee):
            return addressee
    #- ../other/.gitignore
    local.py
"""


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(b'{"data": [{"id": "Qwen/Qwen2.5-Coder-7B"}]}')

    def do_POST(self):
        self.server.prompts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("prompt", ""))
        self._reply(b'data: {"choices": [{"text": "0\\n"}]}\n\ndata: [DONE]\n\n')

    def _reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_): ...


class Session:
    """An editor whose workspace, and whose environment, lie in the home folder."""

    def __init__(self, root, client, prompts):
        self.root, self.client, self.prompts = root, client, prompts

    def sent_for(self, path, text):
        """All that is sent when a suggestion is asked for at `$0`."""
        uri, before = (self.root / path).resolve().as_uri(), text.partition("$0")[0]
        self.prompts.clear()
        self.client.edit(uri, text.replace("$0", ""))
        self.client.suggest(uri, before.count("\n"), len(before.rpartition("\n")[2]))
        return "\n".join(self.prompts)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    (root := tmp_path_factory.mktemp("home").resolve() / "work").mkdir()
    write(root, WORKSPACE)
    git(root, "init")
    git(root.parent / "other", "init")
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.prompts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"model_url": f"http://127.0.0.1:{server.server_port}/v1", "environment": str(root.parent / "env")}
        with Client(root, settings=settings) as client:
            yield Session(root, client.ready(), server.prompts)
        server.shutdown()


def parts_of_the_key_in(text):
    return [
        part for line in KEY_LINES for start in range(0, len(line) - 7, 8) if (part := line[start : start + 8]) in text
    ]


@pytest.mark.parametrize("place", ["above", "below"])
@pytest.mark.parametrize("path", FILES)
def test_no_part_of_a_private_key_near_the_cursor_is_sent(session, path, place):
    key, code = FILES[path]
    sent = session.sent_for(path, key + code if place == "above" else code + key)
    assert "digest" in sent
    assert parts_of_the_key_in(sent) == []


def test_a_key_with_the_cursor_in_it_is_not_sent(session):
    key, _ = FILES["sign.py"]
    session.sent_for("sign.py", key.replace(KEY_LINES[30], KEY_LINES[30][:40] + "$0" + KEY_LINES[30][40:]))
    assert (
        parts_of_the_key_in("".join(session.prompts) + session.sent_for("other.py", "from sign import BLOB\n\nx = $0"))
        == []
    )
    assert session.prompts


@pytest.mark.parametrize(
    "text",
    [
        f'password = "{SECRET}$0',
        "from db import open_database\n\nconnection = open_database($0",
        f"# DB_PASS={SECRET}\nx = $0",
    ],
    ids=["half typed", "from another file", "in a comment"],
)
def test_a_password_is_sent_as_stars(session, text):
    sent = session.sent_for("app.py", text)
    assert "*" * 8 in sent
    assert SECRET[:8] not in sent


@pytest.mark.parametrize("path", ["local.py", "hidden/a.py", "private/a.py", "../other/local.py"])
def test_nothing_of_an_ignored_or_excluded_file_is_sent_and_explain_says_why(session, path):
    (session.root / path).parent.mkdir(exist_ok=True)
    text = "def merger_plan(target):\n    return target.merger_price\n\n\nprice = merger_$0"
    assert "merger" not in session.sent_for(path, text)
    assert "ignored or excluded" in session.client.command("explain")["reason"]
    sent = session.sent_for("app.py", f"# After {path}\ndef quote(target):\n    return target.$0")
    assert ("quote" in sent, "merger" in sent) == (True, False)


def test_a_snippet_of_an_installed_package_names_no_home_folder(session):
    sent = session.sent_for("app.py", "from postbox import Letterbox\n\nbox = Letterbox()\nbox.$0")
    assert "drop_letter" in sent
    assert session.root.parent.name not in sent
