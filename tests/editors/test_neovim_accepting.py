"""Accepting in Neovim leaves a line as typing would, wherever the cursor is. The plugin runs with no server."""

import pytest

from support.neovim import Neovim

PAIRS = {"(": ")", "[": "]", "{": "}", '"': '"'}
LINES = (
    "    found = sorted(rows, key=lambda row: row[0]) or []",
    'const User = z.object({ name: z.string(), tags: z.array(z.enum(["a", "b"])) });',
    'log.info("sent %s", user.email, extra={"é": f(g(x))})',
    'print("a (b", rows[i][j], ")")',
)
# Gives the line and the cursor's column after each word, from a line that has `tail` after the cursor.
ACCEPT = """
local head, tail, text, pattern = ...
local suggestion = require("moorline.suggestion")
vim.api.nvim_buf_set_lines(0, 0, -1, false, { head .. tail })
vim.api.nvim_win_set_cursor(0, { 1, #head })
local steps, following = {}, { row = 1, prefix = head, text = text, suffix = "" }
for rest in function() return suggestion.rest_of(following) end do
  following = suggestion.insert(rest, #(rest.text:match(pattern) or rest.text))
  table.insert(steps, { following.prefix, table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\\n") })
end
return steps
"""
WORD = b"^[^%w_\x80-\xff]*[%w_\x80-\xff]+"
WHOLE = "^.+"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Neovim(tmp_path_factory.mktemp("empty")) as editor:
        editor.api.command("set virtualedit=onemore")
        yield editor


@pytest.fixture(params=[PAIRS, {}], ids=["auto-pairs", "plain"])
def pairs(request, running):
    running.api.command("imapclear")
    for opener, closer in request.param.items():
        running.api.command(f"inoremap {opener} {opener}{closer}<Left>")
    return request.param


def closers_after_typing(text, pairs):
    closers = ""
    for key in text:
        if closers.startswith(key):
            closers = closers[1:]
        elif not closers.startswith('"'):
            closers = pairs.get(key, "") + closers
    return closers


@pytest.mark.parametrize("pattern", [WORD, WHOLE], ids=["by word", "whole"])
def test_from_any_column_each_step_is_as_if_typed(running, pairs, pattern):
    for line in LINES:
        for column in range(len(line)):
            head = line[:column]
            tail = closers_after_typing(head, pairs)
            steps = running.api.exec_lua(ACCEPT, head, tail, line[column:], pattern)
            assert (steps[-1][1] if steps else head + tail) == line
            for taken, whole in steps:
                assert whole == taken + closers_after_typing(taken, pairs), head


@pytest.mark.parametrize("blanks", [0, 4, 8])
@pytest.mark.parametrize("column", [0, 2, 4])
def test_an_empty_line_is_indented_once(running, column, blanks):
    steps = running.api.exec_lua(ACCEPT, " " * column, " " * blanks, "    return total"[column:], WORD)
    assert [whole for _, whole in steps] == ["    return", "    return total"]


def test_a_bracket_is_closed_while_its_block_is_taken_line_by_line(running, pairs):
    steps = running.api.exec_lua(ACCEPT, "z.", "", "object({\n  a: 1,\n})", "^\n*[^\n]+")
    closers = "})" if pairs else ""
    lines = ["z.object({" + closers, "z.object({\n  a: 1," + closers, "z.object({\n  a: 1,\n})"]
    assert [whole for _, whole in steps] == lines
