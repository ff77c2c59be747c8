"""An OpenAI-compatible completions server: its models, and streams of tokens with their likely rivals."""

import contextlib
import json
import math
import os
import queue
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.models.base import Stop

KEY_VARIABLE = "MOORLINE_API_KEY"
CONNECT_SECONDS, ANSWER_SECONDS = 3.0, 15.0
# The most that vLLM and Ollama allow by default.
_RIVALS = 20
# A server that gives no probabilities is believed this far for each token.
_UNSTATED = math.log(0.85)

# The likeliest next pieces with their log probabilities, the chosen one first. An empty piece ends the text.
Step = list[tuple[bytes, float]]


class Service:
    def __init__(self, url: str) -> None:
        self.url = url
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise MoorlineError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        self._client = httpx.Client(
            base_url=url.removesuffix("/completions").removesuffix("/v1") + "/v1/",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS),
            # A proxy named in the environment must not carry off what is meant for this machine.
            trust_env=urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def models(self) -> list[str]:
        with self.failures():
            response = self._client.get("models")
            return (
                []
                if response.status_code == 404
                else [str(it["id"]) for it in response.raise_for_status().json()["data"]]
            )

    def complete(self, model: str, prompt: str, count: int) -> "Stream":
        body = {
            "model": model,
            "prompt": prompt,
            "max_tokens": count,
            "temperature": 0,
            "logprobs": _RIVALS,
            "stream": True,
        }
        return Stream(self, self._client, self._client.build_request("POST", "completions", json=body))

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
    """Read on a thread of its own, so that a key need not wait for the network."""

    def __init__(self, service: Service, client: httpx.Client, request: httpx.Request) -> None:
        self._service = service
        self._steps: queue.SimpleQueue[Step | Exception | None] = queue.SimpleQueue()
        self._response: httpx.Response | None = None
        self._is_closed = False
        threading.Thread(target=self._read, args=[client, request], name="stream", daemon=True).start()

    def next(self, stop: Stop) -> Step | None:
        """None once the server has written as much as it was asked to."""
        deadline = time.monotonic() + ANSWER_SECONDS
        with self._service.failures():
            while time.monotonic() < deadline:
                stop.check()
                with contextlib.suppress(queue.Empty):
                    if isinstance(step := self._steps.get(timeout=0.01), Exception):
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
                        for step in _steps_in(json.loads(line.removeprefix("data:"))):
                            self._steps.put(step)
            self._steps.put(None)
        except Exception as error:  # raised again on the thread that waits
            self._steps.put(error)


def _steps_in(event: Any) -> Iterator[Step]:
    """llama-server lists its rivals under `content`; vLLM keeps OpenAI's older shape."""
    for choice in event["choices"][:1]:
        stated = choice.get("logprobs") or {}
        if stated.get("content"):
            for token in stated["content"]:
                pieces = [token, *(token.get("top_logprobs") or ())]
                yield [(bytes(it.get("bytes") or it["token"].encode()), _number(it["logprob"])) for it in pieces]
        elif stated.get("top_logprobs") and "".join(stated["tokens"]) == choice["text"]:
            for token, rivals in zip(stated["tokens"], stated["top_logprobs"], strict=True):
                yield [
                    (it.encode(), _number(value))
                    for it, value in [(token, rivals.get(token, _UNSTATED)), *rivals.items()]
                ]
        elif choice.get("text"):
            yield [(choice["text"].encode(), _UNSTATED)]
        if choice.get("finish_reason") == "stop":
            yield [(b"", 0.0)]


def _number(value: float | None) -> float:
    return -20.0 if value is None else max(-20.0, float(value))
