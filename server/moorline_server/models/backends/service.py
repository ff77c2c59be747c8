"""The connection to a model server: its models, its streams of tokens, and its failures in one line."""

import contextlib
import json
import os
import queue
import re
import socket
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx2

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.network import is_this_machine, remedy_for
from moorline_server.models.backend import Stop
from moorline_server.models.backends.dialects import OLLAMA, OPENAI, Dialect, Step

KEY_VARIABLE = "MOORLINE_API_KEY"
# A suggestion that takes longer than this is of no use, and the server is more likely stuck than slow.
CONNECT_SECONDS = 3.0
ANSWER_SECONDS = 15.0
# For a server that has first to read a model of several GB from its disk.
LOAD_SECONDS = 180.0
# How often a wait for the network looks whether it was asked to stop.
_STOP_SECONDS = 0.01
# How Ollama names a model that runs on its maker's servers.
_CLOUD_NAME = re.compile(r"[:-]cloud$", re.IGNORECASE)


@dataclass(frozen=True)
class ServedModel:
    """A model that a server offers."""

    context_size: int | None  # if the list says it, as vLLM's does
    is_forwarded: bool  # the server passes its prompts on to another


class Service:
    """One model server, reached over HTTP."""

    def __init__(self, url: str) -> None:
        self.url = url
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise MoorlineError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        try:
            self._client = httpx2.Client(
                base_url=url.removesuffix("/completions").removesuffix("/v1") + "/",
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx2.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS),
                # A proxy named in the environment must not carry off what is meant for this machine.
                trust_env=not is_this_machine(url),
            )
        except (ValueError, OSError, httpx2.InvalidURL) as error:
            raise MoorlineError(
                f"{url} cannot be reached ({first_line(error)}). Check the variables for proxies and SSL_CERT_FILE."
            ) from error

    @cached_property
    def dialect(self) -> Dialect:
        with self.failures():
            return OLLAMA if self._client.get("").content == b"Ollama is running" else OPENAI

    def models(self) -> dict[str, ServedModel]:
        """By name, in the server's order."""
        with self.failures():
            if self.dialect is OLLAMA:  # its OpenAI route does not say which models are forwarded
                listed = self._client.get("api/tags").raise_for_status().json()["models"]
            else:
                response = self._client.get("v1/models")
                listed = () if response.status_code == 404 else response.raise_for_status().json()["data"]
            return dict(map(_served_model, listed or ()))

    def context_size(self, model: str) -> int:
        """Of one of llama-server's slots, or of a model that Ollama has loaded. 0 if the server does not say."""
        route = "api/ps" if self.dialect is OLLAMA else "props"
        with self.failures():
            response = self._client.get(route)
        with contextlib.suppress(ValueError, LookupError, TypeError, StopIteration):
            if self.dialect is OLLAMA:
                return next(int(it["context_length"]) for it in response.json()["models"] if it["name"] == model)
            return int(response.json()["default_generation_settings"]["n_ctx"])
        return 0

    def complete(self, model: str, prompt: str, count: int, patience: float | None = None) -> "Stream":
        """`patience` is how many seconds each token may take."""
        body = {"model": model, "prompt": prompt, "stream": True, **self.dialect.options(count)}
        timeout = httpx2.Timeout(patience := patience or ANSWER_SECONDS, connect=CONNECT_SECONDS)
        request = self._client.build_request("POST", self.dialect.route, json=body, timeout=timeout)
        return Stream(self, self._client, request, patience)

    def close(self) -> None:
        self._client.close()

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except httpx2.HTTPStatusError as error:
            code = error.response.status_code
            remedy = (
                f"Check {KEY_VARIABLE}" if code in (401, 403) else "Check `model_url`, `model` and the server's log"
            )
            raise MoorlineError(f"The model server {self.url} refuses (HTTP {code}). {remedy}.") from error
        except (httpx2.TimeoutException, TimeoutError) as error:
            raise MoorlineError(f"The model server {self.url} is too slow. Moorline keeps trying it.") from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            if remedy := remedy_for(error):
                raise MoorlineError(f"{self.url} cannot be reached ({first_line(error)}). {remedy}.") from error
            raise MoorlineError(f"The model server {self.url} is down. Check it; Moorline keeps trying.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MoorlineError(
                f"{self.url} does not answer as a completions server does ({first_line(error)}). Check `model_url`."
            ) from error


class Stream:
    """One reply's tokens. They are read on a thread of its own, so that a key need not wait for the network."""

    def __init__(self, service: Service, client: httpx2.Client, request: httpx2.Request, patience: float) -> None:
        self._service = service
        self._patience = patience
        self._steps: queue.SimpleQueue[Step | Exception | None] = queue.SimpleQueue()
        self._response: httpx2.Response | None = None
        self._is_closed = False
        threading.Thread(target=self._read, args=[client, request], name="stream", daemon=True).start()

    def next(self, stop: Stop) -> Step | None:
        """None once the server has written as much as it was asked to."""
        deadline = time.monotonic() + self._patience
        with self._service.failures():
            while time.monotonic() < deadline:
                stop.check()
                with contextlib.suppress(queue.Empty):
                    if isinstance(step := self._steps.get(timeout=_STOP_SECONDS), Exception):
                        raise step
                    return step
            raise TimeoutError

    def close(self) -> None:
        """Hanging up is how these servers are told to stop."""
        self._is_closed = True
        if (response := self._response) and not response.is_closed:
            with contextlib.suppress(OSError, KeyError, AttributeError):
                response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    def _read(self, client: httpx2.Client, request: httpx2.Request) -> None:
        try:
            with contextlib.closing(client.send(request, stream=True)) as self._response:
                for line in () if self._is_closed else _lines_of(self._response.raise_for_status()):
                    if line.startswith((b"data:", b"{")) and not line.endswith(b"[DONE]"):
                        for step in self._service.dialect.steps_in(json.loads(line.removeprefix(b"data:"))):
                            self._steps.put(step)
            self._steps.put(None)
        except Exception as error:  # raised again on the thread that waits
            self._steps.put(error)


def _served_model(entry: Any) -> tuple[str, ServedModel]:
    name = str(entry.get("id") or entry["name"])
    is_forwarded = bool(entry.get("remote_host") or entry.get("remote_model") or _CLOUD_NAME.search(name))
    return name, ServedModel(int(entry.get("max_model_len") or 0) or None, is_forwarded)


def _lines_of(response: httpx2.Response) -> Iterator[bytes]:
    """Only LF ends a line. `iter_lines` also splits at U+2028 and U+0085, which JSON may hold unescaped."""
    rest = b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from map(bytes.strip, lines)
    yield rest.strip()
