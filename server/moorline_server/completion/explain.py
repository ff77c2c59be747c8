"""A suggestion's explanation, as JSON values and as Markdown."""

import re
from collections.abc import Callable
from typing import Any

from moorline_server.completion.retrieval.snippet import Snippet
from moorline_server.completion.suggestion import Choice, Suggestion


def summary_of(suggestion: Suggestion) -> dict[str, Any]:
    best = suggestion.choices[0] if suggestion.choices else Choice("")
    return {
        "text": best.text,
        "context": [_hit_of(snippet) for snippet in reversed(suggestion.trace.snippets)],
        "imports": list(best.imports),
        "reason": suggestion.reason,
    }


def details_of(suggestion: Suggestion) -> dict[str, Any]:
    trace = suggestion.trace
    return summary_of(suggestion) | {
        "replaces": suggestion.choices[0].replaces if suggestion.choices else 0,
        "written": trace.written,
        "confidence": None if trace.confidence is None else round(trace.confidence, 3),
        "checks": list(trace.changes),
        "ending": trace.ending,
        "prompt": trace.prompt,
        "prompt_tokens": trace.prompt_tokens,
        "tokens_read": trace.tokens_read,
        "timings_ms": dict(trace.milliseconds),
    }


def markdown_of(suggestion: Suggestion, place_of: Callable[[Snippet], str] | None = None) -> str:
    trace = suggestion.trace
    parts = ["# Suggestion", fenced(suggestion.text)] if suggestion.text else ["# No suggestion", suggestion.reason]
    if suggestion.text and trace.ending:
        parts.append(f"It ends there because {trace.ending}.")
    if trace.written.strip() not in ("", suggestion.text.strip()):
        checks = f", before the checks ({', '.join(trace.changes)})" if trace.changes else ""
        parts += [f"The model wrote{checks}:", fenced(trace.written)]
    if trace.prompt:
        parts += ["## Context", *([] if trace.snippets else ["The open file alone."])]
        for snippet in reversed(trace.snippets):
            place = place_of(snippet) if place_of else f"{snippet.path}:{snippet.start_line}-{snippet.end_line}"
            distance = "no distance" if snippet.distance is None else f"distance {snippet.distance:.2f}"
            facts = f"{snippet.source}: {snippet.reason}; {distance}; {snippet.tokens} tokens"
            names = " ".join(_as_typed(name) for name in (place, snippet.symbol) if name)
            parts.append(f"{names} ({facts})\n{fenced(snippet.text)}")
        timings = ", ".join(f"{stage} {time:.0f} ms" for stage, time in trace.milliseconds.items())
        counts = f"{trace.prompt_tokens} tokens of prompt, {trace.tokens_read} of them read anew"
        parts += ["## Prompt", fenced(trace.prompt), "## Timings", f"{timings or 'Not finished'}; {counts}."]
    return "\n\n".join(parts) + "\n"


def fenced(text: str) -> str:
    """The fence is longer than any inside, so the text cannot break out of it."""
    fence = _backticks(text, 3)
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"


def _as_typed(name: str) -> str:
    """In a code span if Markdown would read anything into it, as it would into `__init__.py`."""
    if re.fullmatch(r"(?:[^\W_]|[/.:-]|(?<=[^\W_])_(?=[^\W_]))*", name):
        return name
    ticks = _backticks(name, 1)
    space = " " * ("`" in name)
    return f"{ticks}{space}{name}{space}{ticks}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _hit_of(snippet: Snippet) -> dict[str, object]:
    return {
        "path": snippet.path,
        "start_line": snippet.start_line,
        "end_line": snippet.end_line,
        "symbol": snippet.symbol,
        "route": snippet.source.value,
        "reason": snippet.reason,
        "distance": None if snippet.distance is None else round(snippet.distance, 3),
        "tokens": snippet.tokens,
        "excerpt": snippet.text,
    }
