"""What the tests of both editors share: a workspace, and a model server that knows what is about to be typed in it."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The model waits at `⏸` until the test lets it go on, so a suggestion grows on an event, and not after a time.
LINES = (
    "if any(rows) and rows[0]:\n        return rows\n",
    "found = sorted(rows, key=len) or rows\n",
    "total = sum(rows) + len(rows) ⏸+ max(rows) + min(rows)\n",
    "paid = reverse_charge(rows, rows)\n",
)
FILES = """
    #- tally.py
    def tally(rows):
        pass
    #- prices.py
    def gross(amount):
        return amount * 1.2
    #- basket.py
    from prices import gross


    def basket():
        return gross(amount=3)
    #- invoice.py
    import prices

    DUE = prices.gross(amount=40)
    amount = 7
    #- undone.py
    def undone(rows):
        print(rows)
        return rows
    #- config.py
    class Config:
        def dump(self):
            pass


    class Cache:
        def dump(self):
            pass


    def flush(cache: Cache):
        cache.dump()


    def store(config: Config):
        config.dump()
"""
_TOKEN = re.compile(r"⏸|\n| +(?= \w)| ?\w+|.")
# So much of a line must be typed before the model knows it.
_LEAST_TYPED = 4


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._begin()
        self.wfile.write(json.dumps({"data": [{"id": "scripted"}]}).encode())

    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["prompt"]
        with contextlib.suppress(ConnectionError):  # hanging up is how a model server is told to stop
            self._begin()
            for token in _TOKEN.findall(_rest_after(prompt)):
                if token == "⏸":
                    self.server.may_go_on.wait()
                else:
                    self._send(text=token, logprobs={"content": [{"token": token, "logprob": -0.001}]})
            self._send(text="", finish_reason="stop")

    def log_message(self, *_arguments):
        pass

    def _begin(self):
        self.send_response(200)
        self.end_headers()

    def _send(self, **choice):
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())


def _rest_after(prompt):
    for line in LINES:
        for end in range(len(line), _LEAST_TYPED - 1, -1):
            if prompt.endswith(line[:end].replace("⏸", "")) and line[end - 1] != "⏸":
                return line[end:]
    return ""


class ScriptedModel(ThreadingHTTPServer):
    """An OpenAI completions server on loopback, which writes `LINES` and nothing else."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.may_go_on = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.may_go_on.set()
        self.shutdown()
        super().__exit__(*error)
