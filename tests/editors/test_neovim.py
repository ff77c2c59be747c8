"""Headless Neovim with the real server, Chroma, embedder and model."""

import pytest

from benchmarks.harness.client import MODEL, wait_for
from support.neovim import neovim
from support.workspaces import SHOP, write


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP)
    with neovim(root, "app.py", model=MODEL, eagerness=0.8) as editor:
        yield editor


@pytest.fixture
def nvim(running):
    running.start("app.py", "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    pass")
    yield running
    running.api.input("<Esc>")
    running.api.command("silent! wall")
    assert running.api.vvars["errmsg"] == ""


def test_ghost_text_names_what_only_an_unopened_file_defines_and_tab_accepts_it(nvim):
    nvim.api.input("Gccoutbox.")
    shown = wait_for(nvim.ghost)
    assert shown.startswith("enqueue_letter")
    nvim.api.input("<Tab>")
    nvim.line_becomes(f"    outbox.{shown}")
    nvim.api.input("<Esc>:write<CR>")
    wait_for(lambda: f"outbox.{shown}" in (nvim.root / "app.py").read_text())


def test_typing_on_and_then_tab_repeats_nothing(nvim):
    nvim.api.input("Gccoutbox.")
    shown = wait_for(nvim.ghost)
    nvim.api.input("en<Tab>")
    nvim.line_becomes(f"    outbox.{shown}")


def test_tab_keeps_its_meaning_after_a_mismatch_and_after_dismissing(nvim):
    nvim.api.command("inoremap <buffer> <Tab> TAB")
    for keys, typed in (("zz<Tab>", "zzTAB"), ("<C-]><Tab>", "TAB")):
        nvim.api.input("<Esc>Gccoutbox.")
        wait_for(lambda: nvim.api.current.line == "    outbox." and nvim.ghost())
        nvim.api.input(keys)
        nvim.line_becomes(f"    outbox.{typed}")
    nvim.api.command("iunmap <buffer> <Tab>")


def test_a_late_reply_is_not_shown_elsewhere(nvim):
    nvim.api.input("Gccoutbox.")
    wait_for(nvim.ghost)
    nvim.api.input("<M-Bslash><CR># a note")
    wait_for(lambda: "comment" in nvim.api.exec_lua(
        "return vim.lsp.buf_request_sync(0, 'workspace/executeCommand', { command = 'moorline.explain' })[1].result.reason"
    ))  # fmt: skip
    assert nvim.ghost() == ""


def test_while_paused_a_manual_trigger_works_by_word_and_adds_the_import(nvim):
    nvim.api.command("Moorline pause")
    assert nvim.api.exec_lua("return require('moorline').status()") == "Moorline: paused"
    nvim.api.input("Gccreturn reverse_ch<M-Bslash>")
    assert wait_for(nvim.ghost).startswith("arge(")
    nvim.api.input("<M-Right>")
    wait_for(lambda: nvim.api.current.buffer[1] == "from pay import reverse_charge")
    nvim.line_becomes("    return reverse_charge")
    nvim.api.command("Moorline pause")


def test_definition_reindex_search_and_health(nvim):
    nvim.api.current.window.cursor = (4, 20)
    nvim.api.exec_lua("vim.lsp.buf.definition()")
    wait_for(lambda: nvim.api.current.buffer.name.endswith("mail.py"))
    nvim.api.command("Moorline reindex rebuild")
    assert "5 files" in nvim.notice("indexed")
    nvim.api.command("Moorline search money back")
    wait_for(lambda: nvim.api.current.buffer.name.endswith("pay.py"))
    nvim.api.command("checkhealth moorline")
    wait_for(lambda: "The server is /" in "\n".join(nvim.api.current.buffer[:]))
    nvim.api.command("bwipeout")


@pytest.mark.parametrize(
    ("command", "source"), [("explain", "notices.py:"), ("ask what calls enqueue_letter", "\\[2\\] `notices.py:9")]
)
def test_a_page_opens_its_sources(nvim, command, source):
    nvim.api.input("Gccoutbox.")
    wait_for(nvim.ghost)
    nvim.api.command(f"stopinsert | Moorline {command}")
    wait_for(lambda: nvim.api.funcs.search(f"^{source}", "c"))
    nvim.api.input("<CR>")
    assert wait_for(lambda: nvim.api.current.buffer.name.endswith("notices.py"))


OTHER_SERVER = """
local answers = ...
asked_of_the_other = {}
local function request(method, params, reply)
  if method == "initialize" then
    reply(nil, { capabilities = { completionProvider = vim.empty_dict(), positionEncoding = "utf-32" } })
  elseif method == "textDocument/completion" then
    table.insert(asked_of_the_other, params.position)
    local items = { { label = "match", kind = 15 }, { label = "quench_the_zebra(…)", kind = 2 } }
    local _ = answers and vim.defer_fn(function() reply(nil, { items = items }) end, 50)
  end
  return true, #asked_of_the_other
end
local rpc = { request = request, notify = function() return true end, is_closing = function() end, terminate = function() end }
vim.lsp.start({ name = answers and "other" or "silent", cmd = function() return rpc end })
"""


def test_members_come_from_another_server_even_beside_one_that_never_answers(nvim):
    nvim.start("pond.rs", 'fn drink(client: Client) {\n    let café = "😀"; client\n}')
    for answers in (False, True):
        nvim.api.exec_lua(OTHER_SERVER, answers)
    wait_for(lambda: nvim.api.exec_lua("return #vim.lsp.get_clients({ bufnr = 0 })") == 3)
    nvim.api.input("2GA.")
    wait_for(lambda: nvim.api.exec_lua("return #asked_of_the_other") == 2)
    nvim.api.input("qu")
    wait_for(lambda: nvim.api.input("<M-Bslash>") and nvim.ghost().startswith("ench_the_zebra"), 60, 1)
    assert nvim.api.exec_lua("return asked_of_the_other") == [{"line": 1, "character": 27}] * 2
