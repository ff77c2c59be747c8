"""Filters against text that is never code: control tokens, and the masks of secrets."""

import re

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_indexer.workspace.secrets.gate import MASK
from moorline_server.analysis.context import CursorContext

_CONTROL_TOKEN = re.compile(
    r"<[|\uff5c][\w\u2581]+[|\uff5c]>|<(?:fim[_-]\w+|file_sep|repo_name|filename|endoftext)>|<\|\w*\|?$|<fim_\w*$"
    r"|[\0-\x08\x0b-\x1f\x7f\ufffd]"
)
_STARS = re.compile(f"{re.escape(MASK)}+")
# No shorter value is masked, and fewer stars are ordinary code: `**options`, `"**/*.py"`.
_SHORTEST_MASK = 4
# Put in the place of a few stars, to see whether a secret could stand there.
_ANY_SECRET = "x7Kq2mVt9Lz4Rw8p"


def cut_at_control_token(text: str, _context: CursorContext) -> str:
    """Stop before a control token that the model spelled out in ordinary pieces, or a control character."""
    text = text.replace("\r\n", "\n").removesuffix("\r")
    found = _CONTROL_TOKEN.search(text)
    return text[: found.start()] if found else text


def cut_at_masked_secret(text: str, context: CursorContext) -> str:
    """Stop before the stars that stand for a secret in the prompt, or before any part of them."""
    whole = context.line_prefix + text
    for stars in _STARS.finditer(whole):
        if stars.end() > len(context.line_prefix) and _is_a_mask(stars, context):
            return whole[len(context.line_prefix) : stars.start()]
    return text


def _is_a_mask(stars: re.Match[str], context: CursorContext) -> bool:
    """Stars are one where a secret would be masked, or if they are many and the file's true text has no such run."""
    before = stars.string[: stars.start()].rpartition("\n")[2]
    after = stars.string[stars.end() :].partition("\n")[0]
    if mask_secrets(before + _ANY_SECRET + after, context.path) == before + MASK * len(_ANY_SECRET) + after:
        return True
    if len(stars[0]) < _SHORTEST_MASK:
        return False
    return stars[0] not in _STARS.findall(context.text_above + context.suffix)
