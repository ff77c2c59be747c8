"""Filters against text that is never code."""

import re

from moorline_server.analysis.context import CursorContext

_CONTROL_TOKEN = re.compile(
    r"<[|\uff5c][\w\u2581]+[|\uff5c]>|<(?:fim[_-]\w+|file_sep|repo_name|filename|endoftext)>|<\|\w*\|?$|<fim_\w*$"
    r"|[\0-\x08\x0b-\x1f\x7f\ufffd]"
)
_MASKED_SECRET = re.compile(r"""(?<=["':=])\*{6}""")


def cut_at_control_token(text: str, _context: CursorContext) -> str:
    """A model can spell one out in ordinary pieces."""
    text = text.replace("\r\n", "\n").removesuffix("\r")
    found = _CONTROL_TOKEN.search(text)
    return text[: found.start()] if found else text


def cut_at_masked_secret(text: str, _context: CursorContext) -> str:
    """The stars that stand for a secret in the prompt are not worth copying."""
    found = _MASKED_SECRET.search(text)
    return text[: found.start()] if found else text
