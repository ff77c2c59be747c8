"""The filters in their order, and the one function that runs them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from moorline_indexer.words import is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.postprocess.blocks import cut_at_block_end, drop_header_without_body
from moorline_server.completion.postprocess.copies import cut_at_repetition
from moorline_server.completion.postprocess.indentation import fit_indentation
from moorline_server.completion.postprocess.junk import cut_at_control_token, cut_at_masked_secret
from moorline_server.completion.postprocess.line_suffix import cut_at_tag_end, fit_line_suffix

# Each returns what is left of the text. Its name, in words, is the reason that Explain gives.
Filter = Callable[[str, CursorContext], str]

FILTERS: tuple[Filter, ...] = (
    cut_at_control_token,
    cut_at_masked_secret,
    fit_indentation,
    cut_at_block_end,
    cut_at_repetition,
    cut_at_tag_end,
)
_WANTS_A_SPACE = re.compile(r"[^\s)\]},;:.]")
UNKNOWN_NAME = "cut at a name that does not exist"


@dataclass(frozen=True)
class Fitted:
    """A text that fits its place."""

    text: str
    replaces: int = 0  # characters after the cursor
    changes: tuple[str, ...] = ()  # the reasons for which it differs from what the model wrote
    unknown_name: str = ""  # at which it was cut
    is_cut: bool = False  # whatever the model writes after it would be cut too


def postprocess(raw: str, context: CursorContext, semantics: Semantics | None, *, may_replace: bool = True) -> Fitted:
    """Fit what the model wrote to its place: `FILTERS`, the rest of the line, and with semantics the names."""
    text = raw
    changes = list[str]()
    name = ""

    def take(filtered: str, reason: str) -> str:
        if filtered.rstrip() != text.rstrip():
            changes.append(reason)
        return filtered

    for step in FILTERS:
        text = take(step(text, context), step.__name__.replace("_", " "))
    fitted, replaces = fit_line_suffix(text, context, may_replace=may_replace)
    text = take(fitted, "cut at rest of line")
    whole = text
    # The rest of the line tells how a name is used: `ke|=True` is a keyword, and `[ro| for row in rows]` is bound.
    offset = semantics.first_invented(context.statement, text + context.line_suffix[replaces:]) if semantics else None
    if offset is not None and offset < len(text):
        name = _name_at(context.statement + text, len(context.statement) + offset)
        line_start = text.rfind("\n", 0, offset)
        text = take(text[:line_start].rstrip() if line_start > 0 else text[:offset].rstrip(" \t\n.,"), UNKNOWN_NAME)
    is_cut = "".join(text.split()) != "".join(raw.split())
    text = take(drop_header_without_body(text, context), "drop header without body")
    if text != whole:
        text, replaces = fit_line_suffix(text, context, may_replace=may_replace)
    keeps_its_space = text.strip() and _WANTS_A_SPACE.match(context.line_suffix, replaces)
    return Fitted(text.rstrip("\n") if keeps_its_space else text.rstrip(), replaces, tuple(changes), name, is_cut)


def _name_at(text: str, offset: int) -> str:
    return cut_last_name(text[:offset])[1] + "".join(takewhile(is_word_character, text[offset:]))
