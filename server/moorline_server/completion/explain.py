"""A suggestion's explanation, as JSON values and as Markdown."""

import re
from collections.abc import Callable
from typing import Any

from moorline_server.completion.context import Piece
from moorline_server.completion.suggestion import Suggestion


def hit_of(piece: Piece) -> dict[str, object]:
    return {
        "path": piece.path,
        "start_line": piece.start_line,
        "end_line": piece.end_line,
        "symbol": piece.symbol,
        "route": piece.route,
        "reason": piece.reason,
        "distance": None if piece.distance is None else round(piece.distance, 3),
        "tokens": piece.tokens,
        "excerpt": piece.text,
    }


def summary_of(suggestion: Suggestion) -> dict[str, Any]:
    imports = suggestion.choices[0].imports if suggestion.choices else ()
    return {
        "text": suggestion.text,
        "context": [hit_of(piece) for piece in reversed(suggestion.pieces)],
        "imports": [found.statement for found in imports],
        "reason": suggestion.reason,
    }


def details_of(suggestion: Suggestion) -> dict[str, Any]:
    return summary_of(suggestion) | {
        "written": suggestion.written,
        "confidence": None if suggestion.confidence is None else round(suggestion.confidence, 3),
        "checks": list(suggestion.changes),
        "prompt": suggestion.prompt,
        "prompt_tokens": suggestion.prompt_tokens,
        "tokens_read": suggestion.tokens_read,
        "timings_ms": dict(suggestion.milliseconds),
    }


def markdown_of(suggestion: Suggestion, place_of: Callable[[Piece], str] | None = None) -> str:
    parts = ["# Suggestion", fenced(suggestion.text)] if suggestion.text else ["# No suggestion", suggestion.reason]
    if suggestion.changes or (suggestion.written.strip() and not suggestion.text):
        parts += [f"Before the checks ({', '.join(suggestion.changes) or 'confidence'}):", fenced(suggestion.written)]
    if suggestion.prompt:
        parts += ["## Context", *([] if suggestion.pieces else ["The open file alone."])]
        for piece in reversed(suggestion.pieces):
            place = place_of(piece) if place_of else f"{piece.path}:{piece.start_line}-{piece.end_line}"
            distance = "no distance" if piece.distance is None else f"distance {piece.distance:.2f}"
            facts = f"{piece.route}: {piece.reason}; {distance}; {piece.tokens} tokens"
            parts.append(f"{place} {piece.symbol} ({facts})\n{fenced(piece.text)}")
        timings = ", ".join(f"{stage} {time:.0f} ms" for stage, time in suggestion.milliseconds.items())
        counts = f"{suggestion.prompt_tokens} tokens of prompt, {suggestion.tokens_read} of them read anew"
        parts += ["## Prompt", fenced(suggestion.prompt), "## Timings", f"{timings or 'No model call'}; {counts}."]
    return "\n\n".join(parts) + "\n"


def fenced(text: str) -> str:
    """The fence is longer than any inside, so the text cannot break out of it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.removesuffix(chr(10))}\n{fence}"
