"""A line that can stand where the cursor's line is being typed, so that the code around it still parses.

It has the brackets that the other lines call for, and nothing that typing on changes.
"""

import re

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import TEMPLATE, Language
from moorline_indexer.syntax.lexer import CLOSER_OF, indentation, lex
from moorline_server.analysis.context import CursorContext
from moorline_server.languages.generic.semantics import without_the_line

_OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
# How a line may start that goes on with the one above, or that labels its expression.
_LEAD = re.compile(r"\??\.(?!\.)|&&|\|\||\?\??|:|(?:else )?(?:if|while|switch)\b|case\b|[\w$]+(?::|=(?=\{))")
_ENDS_IN_AN_OBJECT = re.compile(r"(?:[(\[,=?:|&]|\breturn)\s*\{$")
_WANTS_AN_OPERAND = ("=", "=>", "&&", "||", "??", "?", "+")
_GOES_ON = re.compile(r"\s*(?:\?|\.(?!\.)|&&|\|\|)")
# The text below the cursor, at its last few places.
_MEMO_BYTES = 2_500_000


def stand_in(context: CursorContext) -> str:
    """The buffer with that line in the place of the cursor's."""
    if context.language is TEMPLATE:
        return without_the_line(context)
    lexed = context.lex(context.text_above)
    below = context.suffix[len(context.line_suffix) :]
    line = (context.line_prefix + context.line_suffix).strip()
    opened = "".join(it.opener for it in lexed.opened)
    wanted = _opened_for(below, context.language)
    shared = next(size for size in range(len(opened), -1, -1) if wanted.startswith(opened[:size]))
    closers = "".join(CLOSER_OF.get(it, "") for it in reversed(opened[shared:]))
    openers = wanted[shared:]
    following = context.next_line
    is_deeper = len(indentation(following)) > len(indentation(context.line_prefix + context.line_suffix))
    is_block_closed = "}" not in closers or line.startswith(("}", ")", "]"))
    if lexed.inside or not is_block_closed or (openers and not is_deeper and following.strip()[:1] not in ")]}"):
        return without_the_line(context)  # the brackets are missing somewhere else
    lead = _LEAD.match(line.lstrip(")]} "))
    has_operand = not lexed.code[-200:].rstrip().endswith(_WANTS_AN_OPERAND)
    is_last_operand = not has_operand and (bool(closers) or opened[-1:] in "{" or _ends(following))
    is_last_operand |= _GOES_ON.match(following) is not None and (not has_operand or is_deeper)
    text = _skeleton(lead[0] if lead else "", closers, openers, line, is_last_operand=is_last_operand)
    return context.text_above + text + ("," if text and not openers and line.endswith(",") else "") + below


def _skeleton(lead: str, closers: str, openers: str, line: str, *, is_last_operand: bool) -> str:
    """`lead` is the line's first sign or keyword, after any closers."""
    if lead == "case":
        return f"{closers}case _: {openers}"
    if not openers:
        operand = f"{lead} _" if lead in ("?", ":") else "_" * is_last_operand
        return operand + closers
    if lead.endswith(("if", "while", "switch")):
        return f"{closers}{lead} " + ("(_) {" if openers == "{" else "(" + _opening(openers[1:], line))
    if openers[0] == "{" and (lead.endswith("=") or line.startswith("{")):  # in JSX
        return f"{closers}{'_=' if lead else ''}{{{_opening(openers[1:], line)}"
    if openers == "{" and not lead and not _ENDS_IN_AN_OBJECT.search(line) and not line.endswith("=> {"):
        return closers + " {"
    lead = "_:" if lead[1:].endswith(":") else lead or ("," if closers else "_ =" if openers == "{" else "")
    return closers + lead + _opening(openers, line)


def _opening(openers: str, line: str) -> str:
    """The start of an expression with these brackets open. Only the last brace can be a block's."""
    is_block = openers.endswith("{") and not _ENDS_IN_AN_OBJECT.search(line)
    parts = [{"(": "_(", "[": "[", "{": "{ _: "}[it] for it in openers]
    return "".join([*parts[:-1], "() => {" if is_block else "".join(parts[-1:]).removesuffix(" _: ")])


def _ends(following: str) -> bool:
    return following.lstrip().startswith((")", "]", ":"))


@memoised(_MEMO_BYTES, growth=0)
def _opened_for(text: str, language: Language) -> str:
    """The brackets that must be open before a text, for it to close them. Outermost first."""
    depth = 0
    openers = []
    for bracket in re.findall(r"[()\[\]{}]", lex(text, language).code):
        if bracket in _OPENER_OF and not depth:
            openers.append(_OPENER_OF[bracket])
        else:
            depth += 1 if bracket in CLOSER_OF else -1
    return "".join(reversed(openers))
