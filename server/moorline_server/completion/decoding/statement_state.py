"""What the rescorer knows of a statement as a whole: what it still owes, and what stands around it."""

import math
import re

from moorline_indexer.syntax.lexer import indentation
from moorline_indexer.words import names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics
from moorline_server.analysis.slots import Role, cut_last_name

STATES = (
    "in brackets", "owes arguments", "has all arguments", "after callable", "after value", "locals unused",
    "globals unused", "code follows", "returns nothing", "returns something", "is nested", "is python",
    "code on the line", "closers on the line",
)  # fmt: skip
_CALLABLE = frozenset({"function", "class"})


class StatementState:
    """Gives a value to some of `STATES`, for any text written on from one line."""

    def __init__(self, semantics: Semantics, context: CursorContext) -> None:
        self._semantics = semantics
        self._lex = context.lex
        function = context.function
        depth = len(indentation(context.statement))
        header = context.lines_above[function.row : function.end_row] if function else [""]
        returned = re.search(r"-> *(.+):", header[-1])
        self._of_the_line: dict[str, float] = {
            "code follows": len(indentation(context.next_line)) >= max(1, depth),
            "is python": context.is_python,
            "code on the line": not context.only_closers_follow,
            "closers on the line": context.only_closers_follow and bool(context.line_suffix.strip()),
            "returns nothing": bool(returned and returned[1] == "None"),
            "returns something": bool(returned and returned[1] != "None"),
            "is nested": depth > len(indentation(header[0])) + len(context.indent_unit),
        }

    def after(self, text: str) -> dict[str, float]:
        semantics = self._semantics
        lexed = self._lex(text)
        written = names_in(text)
        state = self._of_the_line | {
            "in brackets": bool(lexed.brackets),
            "locals unused": math.log1p(len(semantics.scope.unused_locals.difference(written))) / 2,
            "globals unused": math.log1p(len(semantics.scope.unused_globals.difference(written))) / 2,
        }
        before, name = cut_last_name(text)
        if name and not lexed.inside and (slot := semantics.slot_after(before)).role in (Role.BARE, Role.ATTRIBUTE):
            kinds = semantics.kinds(f"{slot.owner}.{name}" if slot.owner else name)
            state |= {"after callable": bool(kinds & _CALLABLE), "after value": bool(kinds - _CALLABLE)}
        if lexed.brackets and not lexed.inside:
            slot = semantics.slot_after(text if text.rstrip().endswith(("(", ",")) else text + ",")
            if (signature := semantics.signature(slot.callee)).keywords or signature.is_closed:
                state["owes arguments"] = slot.position < signature.required
                state["has all arguments"] = slot.position >= len(signature.keywords)
        return state
