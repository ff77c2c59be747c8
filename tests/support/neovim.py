"""Headless Neovim, with the plugin."""

import contextlib
from pathlib import Path

import pynvim

from benchmarks.harness.client import PROGRAM, wait_for
from support.programs import CHECKOUT, tool

SETUP = """
local plugin, options = ...
vim.opt.runtimepath:append(plugin)
vim.o.swapfile, vim.o.expandtab = false, false
vim.g.loaded_python3_provider = 0 -- or opening a Python file would run the python3 that a test has staged
notices, choices, questions, progress, reply = {}, {}, {}, {}, 1
vim.notify = function(text) table.insert(notices, text) end
vim.ui.select = function(hits, how, choose)
  choices, questions[#questions + 1] = hits, how.prompt
  choose(hits[reply])
end
vim.api.nvim_create_autocmd("Progress", { callback = function(event) vim.list_extend(progress, event.data.text) end })
require("moorline").setup(options)
"""
EXPLAIN = """
local client = vim.lsp.get_clients({ name = "moorline" })[1]
local reply = client and client:request_sync("workspace/executeCommand", { command = "moorline.explain" }, 30000)
return vim.tbl_get(reply or {}, "result", "markdown")
"""
SCREEN = """
local is_whole = ...
local top = is_whole and 1 or vim.fn.win_screenpos(0)[1]
vim.cmd.redraw()
return vim.iter(vim.fn.range(top, is_whole and vim.o.lines or top + vim.fn.winheight(0) - 1)):map(function(row)
  local cells = vim.tbl_map(function(column) return vim.fn.screenstring(row, column) end, vim.fn.range(1, vim.o.columns))
  return (table.concat(cells):gsub("[%s~]*$", ""))
end):join("\\n")
"""


class Neovim:
    """Given the `variables` of another account, it has to find a server by itself. `first` is Lua to run first."""

    def __init__(self, root, variables=None, program=PROGRAM, first="", **settings):
        self.root = root
        account = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())] if variables else []
        command = [*account, tool("nvim"), "--embed", "--headless", "--clean", "-i", "NONE"]
        self.api = pynvim.attach("child", argv=command)
        self.api.chdir(str(root))
        self.api.options["columns"] = 120
        options = {"settings": settings} | ({} if variables else {"cmd": [str(program), "serve"]})
        self.api.exec_lua(first)
        self.api.exec_lua(SETUP, str(CHECKOUT / "editors/neovim"), options)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        with contextlib.suppress(EOFError, OSError):
            self.api.command("qall!")
        self.api.close()

    def start(self, name, text):
        self.api.input("<Esc>")
        self.api.command(f"silent only! | silent wall | edit {name}")
        self.api.current.buffer[:] = text.split("\n")

    def ghost(self):
        """Its first run of text."""
        namespace = self.api.api.create_namespace("nvim.lsp.inline_completion")
        marks = self.api.api.buf_get_extmarks(0, namespace, 0, -1, {"details": True})
        return marks[0][3]["virt_text"][0][0] if marks else ""

    def screen(self, whole=False):
        """The current window, or all of them."""
        return self.api.exec_lua(SCREEN, whole).rstrip() + "\n"

    def text(self):
        return "\n".join(self.api.current.buffer[:]) + "\n"

    def shows(self, text):
        self._comes(lambda: text in self.screen())

    def holds(self, text):
        self._comes(lambda: text in self.text())

    def line_becomes(self, text):
        self._comes(lambda: self.api.current.line == text)

    def notice(self, words):
        self._comes(lambda: any(words in text for text in self.notices()), 120)
        return next(text for text in self.notices() if words in text)

    def notices(self):
        return self.api.exec_lua("return notices")

    def questions(self):
        return self.api.exec_lua("return questions")

    def install_log(self):
        return Path(self.api.funcs.stdpath("state"), "moorline/install.log").read_text()

    def status(self):
        return self.api.exec_lua("return require('moorline').status()")

    def explanation(self):
        return self.api.exec_lua(EXPLAIN)

    def is_ready(self):
        return self.status().startswith("Moorline: ready")

    def _comes(self, condition, seconds=30):
        with contextlib.suppress(TimeoutError):
            wait_for(condition, seconds)
        assert condition(), (
            f"{self.screen()}\n{self.api.command_output('messages')}\n{self.notices()}\n{self.explanation()}"
        )


@contextlib.contextmanager
def neovim(root, name, **settings):
    (root / ".git").mkdir()
    with Neovim(root, **settings) as editor:
        editor.api.command(f"edit {name}")
        wait_for(editor.is_ready)
        yield editor
