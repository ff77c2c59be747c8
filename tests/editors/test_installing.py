"""Each editor, given only the extension or the plugin, installs the server from the package registries.

The two tests that get to ghost text run the real installer, pip and model. Most libraries are lent to them, to save
minutes of unpacking. The others use stand-ins.
"""

import contextlib
import shutil
import subprocess

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness.client import MODEL, wait_for
from support.neovim import Neovim
from support.newcomer import lend_libraries, newcomer, offer_llama
from support.programs import CHECKOUT
from support.stand_in import StandIn
from support.vscode import vscode
from support.workspaces import SHOP, write

# For a busy machine. An idle one takes half a minute.
INSTALL_SECONDS = 600
APP = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    "
# A Python that passes for new enough. As the installer, it starts a child that takes no notice of an interrupt.
SLOW_PYTHON = """#!/bin/sh
[ "$2" = -c ] && exit
sh -c 'trap "" INT; echo $$ > compiler.pid; echo Compiling; exec sleep 600 >/dev/null 2>&1'
"""


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home"


@pytest.fixture
def account(home, root):
    write(root, SHOP)
    (root / "thanks.py").write_text(APP)
    (root / ".git").mkdir()
    with newcomer(home) as variables:
        yield variables


def installers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.cmdline()[-1:] == ["--standalone"]:
                found.append(process)
    return found


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.timeout(2 * INSTALL_SECONDS)
def test_the_extension_alone_gets_to_ghost_text(account, home, root, tmp_path):
    settings = {"moorline.serverPath": "", "moorline.eagerness": 0.8}
    # With no ready-made llama.cpp and no compiler, the first try fails.
    with vscode(root, tmp_path / "code", variables=account | {"CXX": "no-such-compiler"}, **settings) as code:
        expect(code.status).to_contain_text("not installed")
        code.toasts.get_by_role("button", name="Install", exact=True).click()
        expect(code.toasts).to_contain_text("there is no C++ compiler", timeout=INSTALL_SECONDS * 1_000)
        offer_llama(home)
        lend_libraries(home)
        code.toasts.get_by_role("button", name="Try Again").click()
        expect(code.toasts).to_contain_text("Installing Moorline: Fetching libraries", timeout=INSTALL_SECONDS * 1_000)
        (installer,) = wait_for(installers)
        processes = [installer, *installer.children(recursive=True)]
        code.toasts.get_by_role("button", name="Cancel").click()
        expect(code.status).to_contain_text("not installed")
        wait_for(lambda: not any(map(is_running, processes)))
        code.run("Moorline: Install Server")
        code.open("thanks.py")
        code.press("Control+End")
        code.keys.type("outbox.", delay=30)  # before there is a server to hear of it
        expect(code.status).to_contain_text("ready", timeout=INSTALL_SECONDS * 1_000)
        code.draws("    outbox.enqueue_letter")
        code.press("Tab")
        code.saves("thanks.py", "    outbox.enqueue_letter")
        assert not (root / ".venv").exists()
        # After a new start, a server that is off the PATH is found, and an old one is noticed and used all the same.
        StandIn(home / ".local/bin", "0.0.9")
        code.reload()
        expect(code.toasts).to_contain_text("server is version 0.0.9")
        code.toasts.get_by_role("button", name="No", exact=True).click()
        expect(code.status).to_contain_text("ready")


@pytest.mark.timeout(2 * INSTALL_SECONDS)
def test_the_plugin_alone_gets_to_ghost_text(account, home, root):
    with Neovim(root, account | {"CXX": "no-such-compiler"}, model=MODEL, eagerness=0.8) as nvim:
        nvim.api.command("edit app.py | hide edit thanks.py")
        assert "Install g++" in nvim.notice("there is no C++ compiler")
        offer_llama(home)
        lend_libraries(home)
        nvim.api.exec_lua("notices = {}")
        nvim.api.command("Moorline install")
        assert nvim.status() == "Moorline: installing"
        wait_for(lambda: nvim.status() != "Moorline: installing", INSTALL_SECONDS, pause=0.5)
        assert not any("install.log" in it for it in nvim.notices()), nvim.install_log()
        assert "Fetching libraries" in "\n".join(nvim.api.exec_lua("return progress"))
        wait_for(nvim.is_ready, INSTALL_SECONDS)
        nvim.api.input("GAoutbox.")
        nvim.shows("    outbox.enqueue_letter")
        nvim.api.input("<Tab>")
        nvim.holds("    outbox.enqueue_letter")
        assert len(nvim.questions()) == 1
    # It is a copy of its own, whole, and without the tools for development.
    subprocess.run(["bash", CHECKOUT / ".ci/try-program", home / ".local/bin/moorline"], check=True)
    (site,) = home.glob(".local/share/moorline/server/lib/*/site-packages")
    assert ((site / "moorline_server").is_dir(), (site / "pytest").exists()) == (True, False)


@pytest.mark.parametrize("command", ["Moorline install cancel", "doautocmd VimLeavePre"])
def test_cancelling_or_leaving_neovim_stops_the_installers_whole_tree(account, home, root, command):
    (home / "tools/python3").unlink()
    (home / "tools/python3").write_text(SLOW_PYTHON)
    (home / "tools/python3").chmod(0o755)
    with Neovim(root, account) as nvim:
        nvim.api.command("edit app.py")
        wait_for(lambda: "Compiling" in nvim.api.exec_lua("return progress"))
        compiler = psutil.Process(int((home / "compiler.pid").read_text()))
        nvim.api.command(command)
        wait_for(lambda: not is_running(compiler) and "Cancelled." in nvim.api.exec_lua("return progress"))
        assert nvim.notices() == []
        (home / "tools/python3").write_text("#!/bin/sh\n")
        StandIn(home / ".local/bin")
        nvim.api.command("Moorline install")
        wait_for(nvim.is_ready)


def test_a_no_is_remembered(account, root):
    for questions in (1, 0):
        with Neovim(root, account) as nvim:
            nvim.api.exec_lua("reply = 2")
            nvim.api.command("edit app.py | Moorline status")
            assert "Run :Moorline install" in nvim.notice("not running")
            assert len(nvim.questions()) == questions


def test_a_python_that_only_offers_to_install_one_is_passed_over(account, home, root):
    (home / "tools/python3").unlink()
    shutil.copy("/bin/false", home / "tools/python3")
    with Neovim(root, account) as nvim:
        assert nvim.api.exec_lua("return require('moorline.programs').python()") != str(home / "tools/python3")


@pytest.mark.parametrize(("version", "said"), [("0.0.9", "Upgrade the server?"), ("10.0.0", "Upgrade the plugin.")])
def test_a_server_off_the_path_is_found_and_its_version_is_noticed(account, home, root, version, said):
    StandIn(home / ".local/bin", version)
    with Neovim(root, account) as nvim:
        nvim.api.exec_lua("reply = 2")
        nvim.api.command("edit app.py")
        (told,) = wait_for(lambda: [it for it in nvim.questions() + nvim.notices() if version in it])
        assert told.endswith(said)
        wait_for(nvim.status)  # it runs all the same
