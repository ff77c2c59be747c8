"""How each kind of model server is asked for a stream of tokens with their likely rivals, and how it replies."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

# The most that vLLM and Ollama allow by default.
_RIVALS = 20
# A server that gives no probabilities is believed this far for each token.
_UNSTATED = math.log(0.85)
# Ollama unloads a model after 5 idle minutes. This is as long as Moorline keeps a local one.
_KEEP = "20m"

# The likeliest next pieces with their log probabilities, the chosen one first. An empty piece ends the text.
Step = list[tuple[bytes, float]]


@dataclass(frozen=True)
class Dialect:
    """One server's way of asking for a completion."""

    route: str
    options: Callable[[int], dict[str, object]]  # for this many tokens
    steps_in: Callable[[Any], Iterator[Step]]  # one event of the reply


def _openai_options(count: int) -> dict[str, object]:
    return {"max_tokens": count, "temperature": 0, "logprobs": _RIVALS}


def _openai_steps(event: Any) -> Iterator[Step]:
    """llama-server lists its rivals under `content`; vLLM keeps OpenAI's older shape."""
    for choice in event["choices"][:1]:
        stated = choice.get("logprobs") or {}
        if stated.get("content"):
            yield from map(_step_of, stated["content"])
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


def _ollama_options(count: int) -> dict[str, object]:
    """Code repeats itself, which Ollama penalises unless it is told not to."""
    sampling = {"num_predict": count, "temperature": 0, "repeat_penalty": 1}
    return {"raw": True, "logprobs": True, "top_logprobs": _RIVALS, "options": sampling, "keep_alive": _KEEP}


def _ollama_steps(event: Any) -> Iterator[Step]:
    """Ollama garbles a token that holds part of a character, so there only its text is believed."""
    text = event["response"]
    stated = event.get("logprobs") or []
    if "".join(token["token"] for token in stated) == text:
        for token in stated:
            yield [it for it in _step_of(token) if "\ufffd".encode() not in it[0]] or [(b"", 0.0)]
    elif text:
        yield [(text.encode(), _UNSTATED)]
    if event.get("done_reason") == "stop":
        yield [(b"", 0.0)]


OPENAI = Dialect("v1/completions", _openai_options, _openai_steps)
# Ollama's OpenAI route gives no probabilities, and wraps the prompt in the model's chat template.
OLLAMA = Dialect("api/generate", _ollama_options, _ollama_steps)


def _step_of(token: Any) -> Step:
    pieces = [token, *(token.get("top_logprobs") or ())]
    return [(bytes(it.get("bytes") or it["token"].encode()), _number(it["logprob"])) for it in pieces]


def _number(value: float | None) -> float:
    return -20.0 if value is None else max(-20.0, float(value))
