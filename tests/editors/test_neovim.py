"""Headless Neovim with the real server, Chroma, embedder and model."""

import contextlib

import pynvim
import pytest

from client import MODEL, PROGRAM, wait_for
from support.programs import CHECKOUT, tool
from support.workspaces import SHOP, write

SETUP = """
local plugin, program, model = ...
vim.opt.runtimepath:append(plugin)
vim.o.swapfile, vim.o.expandtab = false, false
notices = {}
vim.notify = function(text) table.insert(notices, text) end
vim.ui.select = function(hits, _, choose) choose(hits[1]) end
require("moorline").setup({ cmd = { program, "serve" }, settings = { model = model, eagerness = 0.8 } })
"""


class Neovim:
    def __init__(self, root):
        self.root = root
        self.api = pynvim.attach("child", argv=[tool("nvim"), "--embed", "--headless", "--clean", "-i", "NONE"])
        self.api.chdir(str(root))
        self.api.exec_lua(SETUP, str(CHECKOUT / "editors/neovim"), PROGRAM, MODEL)

    def ghost(self):
        namespace = self.api.api.create_namespace("nvim.lsp.inline_completion")
        marks = self.api.api.buf_get_extmarks(0, namespace, 0, -1, {"details": True})
        return marks[0][3]["virt_text"][0][0] if marks else ""

    def notice(self, words):
        return wait_for(lambda: next((text for text in self.api.exec_lua("return notices") if words in text), None))

    def line_becomes(self, text):
        return wait_for(lambda: self.api.current.line == text, 20)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP)
    (root / ".git").mkdir()
    editor = Neovim(root)
    editor.api.command("edit app.py")
    editor.api.command("Moorline status")
    wait_for(lambda: editor.api.exec_lua("return require('moorline').status()") == "Moorline: ready")
    yield editor
    with contextlib.suppress(EOFError, OSError):
        editor.api.command("qall!")
    editor.api.close()


@pytest.fixture
def nvim(running):
    running.api.input("<Esc>")
    running.api.command("silent only! | edit app.py")
    running.api.current.buffer[:] = ["from mail import Outbox", "", "", "def thank(outbox: Outbox, user):", "    pass"]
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
    ("command", "source"), [("explain", "notices.py:"), ("ask what calls enqueue_letter", "\\[2\\] notices.py:9")]
)
def test_a_page_opens_its_sources(nvim, command, source):
    nvim.api.input("Gccoutbox.")
    wait_for(nvim.ghost)
    nvim.api.command(f"stopinsert | Moorline {command}")
    wait_for(lambda: nvim.api.funcs.search(f"^{source}", "c"))
    nvim.api.input("<CR>")
    assert wait_for(lambda: nvim.api.current.buffer.name.endswith("notices.py"))
