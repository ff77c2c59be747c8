"""What Neovim does when the server fails, and on Windows. Each test has its own Neovim, most with a stand-in server."""

import sys
from pathlib import Path

import psutil
import pytest

from benchmarks.harness.client import wait_for
from support.crashing import CAUSE, crashing_server
from support.neovim import Neovim
from support.stand_in import CRASH, HANG, READY, StandIn
from support.typist import FILES
from support.workspaces import SHOP, write

# Whatever waits for ten seconds or more waits for a moment.
HURRIED = """
local defer = vim.defer_fn
function vim.defer_fn(action, delay) return defer(action, delay >= 10000 and 100 or delay) end
"""
# Windows, as Neovim's source has it. `executable()` and `exepath()` use `stat`, which fails on the Store's aliases, while
# `lstat` and `spawn` work. A buffer's name stays as it was typed.
WINDOWS = """
local has, executable, exepath, name_of = vim.fn.has, vim.fn.executable, vim.fn.exepath, vim.api.nvim_buf_get_name
function vim.fn.has(feature) return feature == "win32" and 1 or has(feature) end
function vim.fn.executable(path) return path:find("WindowsApps") and 0 or executable(path) end
function vim.fn.exepath(path) return path:find("WindowsApps") and "" or exepath(path) end
function vim.api.nvim_buf_get_name(bufnr) return name_of(bufnr) ~= "" and spelling or name_of(bufnr) end
"""


@pytest.fixture
def server(tmp_path):
    return StandIn(tmp_path / "bin")


@pytest.fixture
def nvim(root, server):
    with Neovim(root, program=server.program) as editor:
        editor.api.command("edit app.py")
        wait_for(editor.is_ready)
        yield editor


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        ({"serve": {"error": "Traceback\nImportError: no numpy"}}, "serve` failed. ImportError: no numpy. Mend `cmd`"),
        ({"serve": {"error": 0}}, "It exited without an answer."),
        ({"initialize": HANG}, "serve` has not answered in 15 seconds."),
    ],
    ids=["fails", "exits", "hangs"],
)
def test_a_program_that_does_not_serve_gives_its_own_error(root, server, tmp_path, replies, said):
    server.replies(replies)
    with Neovim(root, program=server.program, first=HURRIED if "initialize" in replies else "") as nvim:
        nvim.api.command("edit app.py")
        nvim.notice(said)
        assert nvim.status() == "Moorline: failed"
        StandIn(tmp_path / "bin")  # it is mended
        nvim.api.command("Moorline restart")
        wait_for(nvim.is_ready)
        wait_for(lambda: len(psutil.Process(nvim.api.funcs.getpid()).children()) == 1)


@pytest.mark.parametrize(("text", "said"), [(None, "was not found."), ("#!/gone/python\n", "It cannot be run (ENOENT")])
def test_a_program_that_cannot_be_run_is_named_once(root, tmp_path, text, said):
    program = tmp_path / "moorline"
    if text:
        program.write_text(text)
        program.chmod(0o755)
    with Neovim(root, program=program) as nvim:
        nvim.api.command("edit app.py | edit pay.py")
        assert str(program) in nvim.notice(said)
        assert len(nvim.notices()) == 1


def test_after_a_crash_every_buffer_is_opened_again_and_the_status_says_why(nvim, server):
    nvim.api.current.buffer[:] = ["unsaved = 1"]
    nvim.api.command("hide edit pay.py")
    failed = READY | {"state": "failed", "message": "The model crashed."}
    server.replies({"moorline.ask": CRASH, "moorline.status": failed})
    nvim.api.command("Moorline ask why?")
    nvim.holds("# why?\n\nThe server stopped before it answered.")
    wait_for(lambda: len(server.heard("textDocument/didOpen")) == 4 and nvim.status() == "Moorline: failed")
    assert {it["textDocument"]["text"] for it in server.heard("textDocument/didOpen")[2:]} == {"unsaved = 1\n", "\n"}
    nvim.api.command("Moorline status")
    nvim.notice("The model crashed.")


def test_a_crash_of_llama_cpp_costs_only_the_model(root, tmp_path):
    write(root, SHOP)
    write(root, FILES)
    program, model = crashing_server(tmp_path / "crashing")
    with Neovim(root, program=program, model=model) as nvim:
        nvim.api.command("edit notices.py")
        nvim.notice(CAUSE)
        wait_for(lambda: nvim.status() == "Moorline: failed")
        assert nvim.api.exec_lua("return vim.lsp.get_clients()[1].id") == 2  # it was started again, once
        nvim.api.current.window.cursor = (1, 17)
        nvim.api.exec_lua("vim.lsp.buf.definition()")
        nvim.shows("class Outbox:")
        nvim.api.command("Moorline search reverse_charge")
        nvim.shows("def reverse_charge(order):")
        nvim.api.command("edit prices.py")
        nvim.api.input("gg0f(lcwcents")
        nvim.shows("Tab: Rename amount to cents")


def test_a_server_that_keeps_crashing_is_left_stopped_until_it_is_restarted(nvim, server):
    server.replies({"moorline.status": CRASH})
    nvim.api.command("Moorline status")
    nvim.notice("keeps crashing")
    nvim.api.command("edit pay.py")
    assert nvim.api.eval("get(b:, 'moorline_attached')") == 0
    assert len(server.heard("initialize")) == 5
    server.replies({"moorline.status": READY})
    nvim.api.command("Moorline restart")
    wait_for(nvim.is_ready)


def test_a_question_that_fails_shows_the_error_and_a_long_line_wraps(nvim, server):
    nvim.api.command("set nowrap")
    server.replies({"moorline.ask": {"error": "The model is missing. " * 20 + "Fetch it."}})
    nvim.api.command("Moorline ask why?")
    nvim.shows("it.\n")
    assert "..." not in nvim.text()


def test_a_question_that_is_dropped_for_a_newer_one_says_so(nvim, server):
    server.replies({"moorline.ask": HANG})
    nvim.api.command("Moorline ask why?")
    first = nvim.api.current.buffer
    nvim.api.command("Moorline ask how?")
    assert first[:] == ["# why?", "", "A newer question took this one's place."]
    (process,) = psutil.Process(nvim.api.funcs.getpid()).children()
    process.kill()


def test_statistics_are_reset_only_when_that_is_confirmed(nvim, server):
    server.replies({"moorline.stats": {"markdown": "Nothing yet."}})
    for reply in (2, 1):
        nvim.api.exec_lua(f"reply = {reply}")
        nvim.api.command("Moorline stats reset")
    nvim.notice("were reset")
    assert [it["arguments"] for it in server.heard("moorline.stats")] == [[{"reset": True}]]


def test_a_pause_shows_in_every_window(nvim):
    nvim.api.options["statusline"] = "%{v:lua.require'moorline'.status()}"
    nvim.api.command("split pay.py")
    assert nvim.screen(whole=True).count("Moorline: ready") == 2
    nvim.api.command("Moorline pause")
    assert nvim.screen(whole=True).count("Moorline: paused") == 2


@pytest.mark.parametrize("first", [["private/"], "private/"])
def test_a_later_setup_adds_to_what_is_excluded(nvim, server, first):
    for settings in ({"exclude": first}, {"exclude": ["dist/", "!private/"]}, {"eagerness": 1}):
        nvim.api.exec_lua(
            "require('moorline').setup(...)", {"cmd": [str(server.program), "serve"], "settings": settings}
        )
    wait_for(lambda: len(server.heard("workspace/didChangeConfiguration")) == 3)
    sent = server.heard("workspace/didChangeConfiguration")[-1]["settings"]["moorline"]
    assert sent == {"exclude": ["private/", "dist/"], "eagerness": 1}


def test_on_windows_the_stores_python_is_found_past_one_that_only_offers_to_install(root, tmp_path):
    (aliases := tmp_path / "WindowsApps").mkdir()
    (aliases / "python.exe").symlink_to("/bin/false")
    (aliases / "python3.exe").symlink_to(Path(sys.executable).resolve())
    with Neovim(root, program="python3", first=WINDOWS) as nvim:
        nvim.api.funcs.setenv("PATH", f"{tmp_path};{aliases}")
        for role in ("python", "server"):
            assert nvim.api.exec_lua(f"return require('moorline.programs').{role}()") == str(aliases / "python3.exe")


@pytest.mark.parametrize(
    ("spelling", "shown"),
    [
        (r"C:\Shop\app.py", "oldnew = 1  Tab: Rename\n"),
        ("c:/shop/app.py", "oldnew = 1  Tab: Rename\n"),
        (r"C:\Shop/App.py", "oldnew = 1  Tab: Rename\n"),
        (r"D:\Shop\app.py", "old = 1  Tab: Rename, at app.py:1\n"),
    ],
)
def test_on_windows_a_next_edit_knows_its_file_by_any_spelling(root, server, spelling, shown):
    span = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 3}}
    edit = {"id": "1", "text": "new", "oldText": "old", "range": span, "label": "Rename", "place": "app.py:1"}
    edit["textDocument"] = {"uri": "file:///C:/Shop/app.py"}
    server.replies({"textDocument/copilotInlineEdit": {"edits": [edit]}})
    with Neovim(root, program=server.program, first=WINDOWS) as nvim:
        nvim.api.exec_lua("spelling = ...", spelling)
        nvim.api.command("edit app.py")
        wait_for(nvim.is_ready)
        nvim.api.input("iold = 1")
        nvim.shows(shown)
        if "oldnew" in shown:
            nvim.api.input("<Tab>")
            nvim.line_becomes("new = 1")
