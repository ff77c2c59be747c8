"""Real lines, cut at any column, with a model that writes exactly what the author wrote."""

import random
import re
from pathlib import Path

import pytest

from moorline_indexer.syntax.lexer import Kind, indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from support.scripted import engine_for

# Copies, so that the seed picks the same lines whatever becomes of the originals.
SOURCES = {file.stem: file.read_text("utf-8") for file in sorted(Path(__file__).with_name("samples").iterdir())}
CUTS = 25


def cuts(path, count):
    """The text above a line of code, that line, the text below it, and two columns."""
    chance, lines = random.Random(0), SOURCES[path].split("\n")
    while count:
        row = chance.randrange(len(lines))
        above = "".join(line + "\n" for line in lines[:row])
        lexed = CursorContext(path, above + lines[row], "").lexed
        start = CursorContext(path, above, "")
        if len(lines[row].strip()) > 8 and not lexed.inside and not start.lexed.inside:
            count -= 1
            # Where a statement goes on, no indentation is wrong, so the user's own is kept.
            least = len(indentation(lines[row])) if start.statement else 0
            columns = sorted(chance.randint(least, len(lines[row])) for _ in range(2))
            yield above, lines[row], "".join("\n" + line for line in lines[row + 1 : row + 30]), *columns


def paired(context):
    """The closers that an editor has put after the cursor, if the line so far was typed."""
    start = len(context.statement) - len(context.line_prefix)
    opened = (it for it in context.lexed.opened if it.offset >= start and it.kind is not Kind.COMMENT)
    return "".join(it.closer for it in reversed([*opened]))


def after_tab(root, family, context, writes):
    engine = engine_for(root, context, writes + "\n", family, retrieval=False)
    choices = engine.suggest(Request(context, is_explicit=False, in_comments=True), Stop()).choices
    return context.after_typing(choices[0].text, choices[0].replaces) if choices else context


@pytest.mark.parametrize("path", SOURCES)
def test_accepting_at_a_lines_end_is_as_typing_beside_auto_pairs(root, family, path):
    finished = 0
    for above, line, below, column, _ in cuts(path, CUTS):
        typed = CursorContext(path, above + line[:column], "")
        after = after_tab(root, family, CursorContext(path, typed.prefix, paired(typed) + below), line[column:])
        assert after.row == typed.row and line.startswith(after.line_prefix), (line, column)
        assert after.line_suffix == paired(after), (line, column)
        finished += after.line_prefix == line
    assert finished > CUTS / 3


@pytest.mark.parametrize(
    "marked",
    [
        'show(`Mo«orline: ${»message}`, button, "Try Again");',
        "return« { head: text.sli»ce(0, active.character), tail: text.slice(active.character) };",
        'const client = new« Client("moorline", () => Pro»mise.resolve(child.process), {',
        "push(rows, { tags: «{ out: `raw`»}})",
    ],
)
def test_the_rest_of_the_line_is_known_again_inside_a_new_bracket(root, family, marked):
    typed, missing, rest = re.split("[«»]", marked)
    after = after_tab(root, family, CursorContext("a.ts", f"function f() {{\n{typed}", f"{rest}\n}}\n"), missing + rest)
    assert (typed + missing + rest).startswith(after.line_prefix)
    assert len(after.line_prefix + after.line_suffix) <= len(typed + missing + rest)


@pytest.mark.parametrize("path", SOURCES)
def test_accepting_inside_a_line_doubles_nothing(root, family, path):
    """The model does not see the rest of the line, and writes that too."""
    grown = 0
    for above, line, below, start, end in cuts(path, CUTS):
        context = CursorContext(path, above + line[:start], line[end:] + below)
        after = after_tab(root, family, context, line[start:])
        assert line.startswith(after.line_prefix) and line.endswith(after.line_suffix), (line, start, end)
        assert len(after.line_prefix + after.line_suffix) <= len(line), (line, start, end)
        grown += after != context
    assert grown > CUTS / 5
