"""The connection to a model server: its models, its streams of tokens, and its failures in one line."""

import contextlib
import json
import os
import queue
import socket
import threading
import time
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlsplit

import httpx

from moorline_indexer.errors import MoorlineError, first_line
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


class Service:
    """One model server, reached over HTTP."""

    def __init__(self, url: str) -> None:
        self.url = url
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise MoorlineError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = httpx.Client(
            base_url=url.removesuffix("/completions").removesuffix("/v1") + "/",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS),
            # A proxy named in the environment must not carry off what is meant for this machine.
            trust_env=urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    @cached_property
    def dialect(self) -> Dialect:
        with self.failures():
            return OLLAMA if self._client.get("").content == b"Ollama is running" else OPENAI

    def models(self) -> dict[str, int | None]:
        """Their names, each with the length of its context if the server says it here, as vLLM does."""
        with self.failures():
            response = self._client.get("v1/models")
            listed = () if response.status_code == 404 else response.raise_for_status().json()["data"] or ()
            return {str(it["id"]): int(it.get("max_model_len") or 0) or None for it in listed}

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
        timeout = httpx.Timeout(patience := patience or ANSWER_SECONDS, connect=CONNECT_SECONDS)
        request = self._client.build_request("POST", self.dialect.route, json=body, timeout=timeout)
        return Stream(self, self._client, request, patience)

    def close(self) -> None:
        self._client.close()

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPStatusError as error:
            code = error.response.status_code
            remedy = (
                f"Check {KEY_VARIABLE}" if code in (401, 403) else "Check `model_url`, `model` and the server's log"
            )
            raise MoorlineError(f"The model server {self.url} refuses (HTTP {code}). {remedy}.") from error
        except (httpx.TimeoutException, TimeoutError) as error:
            raise MoorlineError(f"The model server {self.url} is too slow. Moorline keeps trying it.") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise MoorlineError(f"The model server {self.url} is down. Check it; Moorline keeps trying.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MoorlineError(
                f"{self.url} does not answer as a completions server does ({first_line(error)}). Check `model_url`."
            ) from error


class Stream:
    """One reply's tokens. They are read on a thread of its own, so that a key need not wait for the network."""

    def __init__(self, service: Service, client: httpx.Client, request: httpx.Request, patience: float) -> None:
        self._service = service
        self._patience = patience
        self._steps: queue.SimpleQueue[Step | Exception | None] = queue.SimpleQueue()
        self._response: httpx.Response | None = None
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

    def _read(self, client: httpx.Client, request: httpx.Request) -> None:
        try:
            with contextlib.closing(client.send(request, stream=True)) as self._response:
                for line in () if self._is_closed else self._response.raise_for_status().iter_lines():
                    if line.startswith(("data:", "{")) and not line.endswith("[DONE]"):
                        for step in self._service.dialect.steps_in(json.loads(line.removeprefix("data:"))):
                            self._steps.put(step)
            self._steps.put(None)
        except Exception as error:  # raised again on the thread that waits
            self._steps.put(error)
