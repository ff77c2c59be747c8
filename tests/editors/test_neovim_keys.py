"""What each key does in Neovim, with the real server and a scripted model."""

import os
import signal

import psutil
import pytest

from benchmarks.harness.client import wait_for
from support.neovim import neovim
from support.typist import FILES, ScriptedModel
from support.workspaces import SHOP, write

# Notes the kind of each request for ghost text, and counts the replies that hold some.
SPY = """
local client = vim.lsp.get_clients({ name = "moorline" })[1]
local request = client.request
kinds, replies = {}, 0
function client.request(self, method, params, handler, ...)
  kinds[#kinds + 1] = params.context and params.context.triggerKind
  return request(self, method, params, function(failure, result, ...)
    replies = replies + (params.context and result and #result.items or 0)
    return handler(failure, result, ...)
  end, ...)
end
"""


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="module")
def running(model, tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP)
    write(root, FILES)
    with neovim(root, "tally.py", model_url=model.url) as editor:
        editor.api.exec_lua(SPY)
        yield editor


@pytest.fixture
def nvim(running, model, request):
    """Each test has a comment of its own, so that nothing written for another is used again."""
    model.may_go_on.clear()
    running.start("tally.py", f"# {request.node.name[-30:]}\ndef tally(rows):\n    pass")
    yield running
    model.may_go_on.set()
    running.api.input("<Esc>")
    assert running.api.vvars["errmsg"] == ""


def test_in_the_middle_of_a_line_tab_replaces_the_closer(nvim):
    nvim.api.input("Gccfound = sorted()  # é<Esc>F)i")
    nvim.shows("    found = sorted(rows, key=len) or rows  # é\n")
    assert nvim.api.current.line == "    found = sorted()  # é"
    nvim.api.input("<Tab>!")
    nvim.line_becomes("    found = sorted(rows, key=len) or rows!  # é")


def test_word_by_word_and_typing_along_keep_one_closer(nvim):
    nvim.api.input("Gccfound = sorted()<Left>")
    for keys, line in (
        ("r", "sorted(r)"),
        ("<M-Right>", "sorted(rows)"),
        ("<M-Right><M-Right>", "sorted(rows, key=len)"),
        ("<M-Right>", "sorted(rows, key=len) or"),
        ("<Tab>", "sorted(rows, key=len) or rows"),
    ):
        nvim.shows("    found = sorted(rows, key=len) or rows\n")
        nvim.api.input(keys)
        nvim.line_becomes(f"    found = {line}")


def test_a_bracket_closed_by_an_auto_pairs_mapping_is_not_doubled(nvim):
    nvim.api.command("inoremap <buffer> ( ()<C-G>U<Left>")
    nvim.api.input("Gccfound = so")
    nvim.shows("sorted(rows, key=len) or rows\n")
    nvim.api.input("rted(<Tab>")
    nvim.line_becomes("    found = sorted(rows, key=len) or rows")
    nvim.api.command("iunmap <buffer> (")


def test_a_block_is_taken_line_by_line(nvim):
    nvim.api.input("Gccif any()<Left>")
    nvim.shows("    if any(rows) and rows[0]:\n        return rows\n")
    nvim.api.input("<M-Down>")
    nvim.line_becomes("    if any(rows) and rows[0]:")
    nvim.shows("    if any(rows) and rows[0]:\n        return rows\n")
    nvim.api.input("<M-Down>")
    nvim.holds("    if any(rows) and rows[0]:\n        return rows\n")


def test_a_suggestion_may_start_with_a_line_break(nvim):
    whole = "    if any(rows) and rows[0]:\n        return rows\n"
    nvim.api.input("Gccif any(rows) and rows[0]:")
    nvim.shows(whole)
    nvim.api.input("<Tab>")
    nvim.holds(whole)
    assert nvim.text().endswith(whole)


def test_a_suggestion_grows_with_no_key(nvim, model):
    nvim.api.input("Gcctotal = ")
    nvim.shows("    total = sum(rows)")
    assert "max" not in nvim.screen()
    nvim.api.exec_lua("kinds = {}")
    model.may_go_on.set()
    wait_for(lambda: "min(rows)" in (nvim.ghost() or pytest.fail("It flickered.")), pause=0)
    assert set(nvim.api.exec_lua("return kinds")) == {2}
    nvim.api.input("<Tab>")
    nvim.line_becomes("    total = sum(rows) + len(rows) + max(rows) + min(rows)")


@pytest.mark.parametrize("keys", ["<C-]>", "<Esc>", "<C-C>"])
def test_a_refresh_does_not_bring_back_what_was_dismissed(nvim, keys):
    nvim.api.input("Gcctotal = ")
    nvim.shows("    total = sum(rows)")
    nvim.api.input(keys)
    nvim.shows("    total =\n")
    assert nvim.api.exec_lua("kinds = {}; vim.lsp.get_clients()[1].handlers['moorline/refresh'](); return kinds") == []


def test_what_was_dismissed_comes_back_only_when_asked_for_or_on_another_line(nvim):
    whole = "    found = sorted(rows, key=len) or rows\n"
    nvim.api.input("Gccfound = ")
    nvim.shows(whole)
    nvim.api.input("<C-]>")
    # The same place is reached again; its start is typed; its line moves down.
    for keys in ("<BS><Space>", "so", "<Esc>O<Esc>jA"):
        nvim.api.exec_lua("replies = 0")
        nvim.api.input(keys)
        wait_for(lambda: nvim.api.exec_lua("return replies") > 0)
        assert nvim.ghost() == ""
    nvim.api.input("<M-Bslash>")
    nvim.shows(whole)
    nvim.api.input("<C-]><Esc>ofound = ")
    nvim.shows("    found = so\n" + whole)


def test_beside_a_menu_that_opens_by_itself_tab_takes_its_entry_only_once_one_is_selected(nvim):
    nvim.api.command("setlocal autocomplete | inoremap <buffer> <Tab> <C-Y>")
    nvim.api.input("Gccsorrow = 1<CR>found = so")
    wait_for(lambda: nvim.api.funcs.pumvisible() and nvim.ghost().endswith("or rows"))
    nvim.api.input("<Tab>")
    nvim.line_becomes("    found = sorted(rows, key=len) or rows")
    nvim.api.input("<Esc>ccfound = so")
    wait_for(lambda: nvim.api.funcs.pumvisible() and nvim.ghost())
    nvim.api.input("<C-N><Tab>")
    nvim.line_becomes("    found = sorrow")
    nvim.api.command("setlocal noautocomplete | iunmap <buffer> <Tab>")


def test_a_name_gets_its_import_by_word_and_from_the_menu(nvim):
    nvim.api.input("Gccpaid = rev")
    nvim.shows("reverse_charge(rows, rows)")
    nvim.api.input("<M-Right>")
    nvim.holds("from pay import reverse_charge\n")
    nvim.api.command("badd mail.py | call bufload('mail.py')")
    nvim.api.input("<Esc>Gobox = Outb<C-N><C-Y>")
    nvim.holds("from mail import Outbox\n")


@pytest.mark.parametrize(
    ("old", "new", "then"), [("amount", "cents", ""), ("cents", "amount", "<Esc>")], ids=["insert", "normal"]
)
def test_a_renamed_parameter_is_mended_in_two_other_files_with_tab_alone(nvim, old, new, then):
    nvim.api.command("hide edit prices.py")
    nvim.api.input(f"gg0f(lcw{new}{then}")
    hint = f"Tab: Rename {old} to {new}"
    for shown in (
        f"return {old}{new} * 1.2  {hint} (1 of 3)\n",
        f"return {new} * 1.2  {hint} (2 of 3), at basket.py:5\n",
        f"gross({old}{new}=3)  {hint} (2 of 3)\n",
        f"gross({new}=3)  {hint} (3 of 3), at invoice.py:3\n",
        f"gross({old}{new}=40)  {hint} (3 of 3)\n",
    ):
        nvim.shows(shown)
        nvim.api.input("<Tab>")
    nvim.shows(f"gross({new}=40)  Finished: Rename {old} to {new} (3 done)\namount = 7\n")
    nvim.api.command("silent wall")
    assert (nvim.root / "prices.py").read_text() == f"def gross({new}):\n    return {new} * 1.2\n"
    assert (nvim.root / "basket.py").read_text().endswith(f"    return gross({new}=3)\n")
    assert (nvim.root / "invoice.py").read_text().endswith(f"gross({new}=40)\namount = 7\n")


def test_one_undo_takes_an_edit_back_and_esc_dismisses_one(nvim):
    nvim.api.command("hide edit undone.py")
    nvim.api.input("gg0f(lcwcells")
    nvim.shows("print(rowscells)")
    nvim.api.input("<Tab>")
    nvim.shows("return rowscells")
    nvim.api.input("<Esc><Esc>")
    nvim.shows("(1 done, 1 skipped) See :Moorline change\n    return rows\n")
    assert nvim.api.funcs.maparg("<Tab>", "n") == nvim.api.funcs.maparg("<Esc>", "n") == ""
    nvim.api.input("u")
    nvim.holds("def undone(cells):\n    print(rows)\n    return rows\n")
    nvim.api.command("Moorline stats")
    nvim.holds("rename")


def test_callers_are_those_of_the_method_under_the_cursor(nvim):
    for command in ("callers", "references"):
        nvim.api.command("hide edit config.py | lua choices = {}")
        nvim.api.current.window.cursor = (2, 9)
        nvim.api.command(f"Moorline {command}")
        assert [hit["line"] for hit in wait_for(lambda: nvim.api.exec_lua("return choices"))] == [16]


def test_explain_from_insert_mode(nvim):
    nvim.api.input("Gccfound = so")
    nvim.shows("sorted(rows, key=len) or rows\n")
    nvim.api.input("<M-?>")
    nvim.holds("rted(rows, key=len) or rows\n```")
    assert wait_for(lambda: nvim.api.funcs.mode() == "n")


def test_after_a_crash_the_server_is_started_again(nvim):
    (server,) = psutil.Process(nvim.api.funcs.getpid()).children()
    os.kill(server.pid, signal.SIGKILL)
    wait_for(lambda: nvim.api.exec_lua("return vim.lsp.get_client_by_id(1) == nil") and nvim.is_ready())
    nvim.api.input("Gccfound = so")
    nvim.shows("sorted(rows, key=len) or rows\n")
