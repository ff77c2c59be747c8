"""Headless Neovim, with the plugin and the real server."""

import contextlib

import pynvim

from client import PROGRAM, wait_for
from support.programs import CHECKOUT, tool

SETUP = """
local plugin, program, settings = ...
vim.opt.runtimepath:append(plugin)
vim.o.swapfile, vim.o.expandtab = false, false
notices, choices = {}, {}
vim.notify = function(text) table.insert(notices, text) end
vim.ui.select = function(hits, _, choose) choices = hits; choose(hits[1]) end
require("moorline").setup({ cmd = { program, "serve" }, settings = settings })
"""
EXPLAIN = """
local client = vim.lsp.get_clients({ name = "moorline" })[1]
return client:request_sync("workspace/executeCommand", { command = "moorline.explain" }, 30000).result.markdown
"""
SCREEN = """
vim.cmd.redraw()
return vim.iter(vim.fn.range(1, vim.fn.winheight(0))):map(function(row)
  local cells = vim.tbl_map(function(column) return vim.fn.screenstring(row, column) end, vim.fn.range(1, vim.o.columns))
  return (table.concat(cells):gsub("[%s~]*$", ""))
end):join("\\n")
"""


class Neovim:
    def __init__(self, root, settings):
        self.root = root
        self.api = pynvim.attach("child", argv=[tool("nvim"), "--embed", "--headless", "--clean", "-i", "NONE"])
        self.api.chdir(str(root))
        self.api.options["columns"] = 120
        self.setup(**settings)

    def setup(self, **settings):
        self.api.exec_lua(SETUP, str(CHECKOUT / "editors/neovim"), PROGRAM, settings)

    def start(self, name, text):
        self.api.input("<Esc>")
        self.api.command(f"silent only! | silent wall | edit {name}")
        self.api.current.buffer[:] = text.split("\n")

    def ghost(self):
        """Its first run of text."""
        namespace = self.api.api.create_namespace("nvim.lsp.inline_completion")
        marks = self.api.api.buf_get_extmarks(0, namespace, 0, -1, {"details": True})
        return marks[0][3]["virt_text"][0][0] if marks else ""

    def screen(self):
        return self.api.exec_lua(SCREEN).rstrip() + "\n"

    def text(self):
        return "\n".join(self.api.current.buffer[:]) + "\n"

    def shows(self, text):
        self._comes(lambda: text in self.screen())

    def holds(self, text):
        self._comes(lambda: text in self.text())

    def line_becomes(self, text):
        self._comes(lambda: self.api.current.line == text)

    def notice(self, words):
        return wait_for(lambda: next((text for text in self.api.exec_lua("return notices") if words in text), None))

    def explanation(self):
        return self.api.exec_lua(EXPLAIN)

    def is_ready(self):
        return self.api.exec_lua("return require('moorline').status()").startswith("Moorline: ready")

    def _comes(self, condition):
        with contextlib.suppress(TimeoutError):
            wait_for(condition, 30)
        assert condition(), f"{self.screen()}\n{self.api.command_output('messages')}\n{self.explanation()}"


@contextlib.contextmanager
def neovim(root, name, **settings):
    (root / ".git").mkdir()
    editor = Neovim(root, settings)
    try:
        editor.api.command(f"edit {name}")
        wait_for(editor.is_ready)
        yield editor
    finally:
        with contextlib.suppress(EOFError, OSError):
            editor.api.command("qall!")
        editor.api.close()
