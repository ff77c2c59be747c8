"""Each editor, given only the extension or the plugin, installs the server from the package registries.

The two tests that get to ghost text do all of it, with the real model. The others use a stand-in for the server.
"""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.harness.client import MODEL, PROGRAM, wait_for
from support.neovim import Neovim
from support.newcomer import newcomer, offer_llama
from support.programs import CHECKOUT
from support.vscode import vscode
from support.workspaces import SHOP, write

# Nearly all of it goes to unpacking libraries, which takes a minute or two on an idle machine.
INSTALL_SECONDS = 600
APP = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    "
# The real server, which gives another version for its own.
OF_VERSION = """#!{python}
import importlib.metadata, runpy
real = importlib.metadata.version
importlib.metadata.version = lambda name: "{version}" if name == "moorline" else real(name)
runpy.run_path("{program}", run_name="__main__")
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


def pretend_installed(folder, version):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "moorline").write_text(OF_VERSION.format(python=sys.executable, version=version, program=PROGRAM))
    (folder / "moorline").chmod(0o755)


@pytest.mark.timeout(2 * INSTALL_SECONDS)
def test_the_extension_alone_gets_to_ghost_text(account, home, root, tmp_path):
    settings = {"moorline.serverPath": "", "moorline.eagerness": 0.8}
    # With no ready-made llama.cpp and no compiler, the first try fails.
    with vscode(root, tmp_path / "code", variables=account | {"CXX": "no-such-compiler"}, **settings) as code:
        toasts = code.page.locator(".notifications-toasts")
        expect(code.status).to_contain_text("not installed")
        toasts.get_by_role("button", name="Install", exact=True).click()
        expect(toasts).to_contain_text("there is no C++ compiler")
        offer_llama(home)
        toasts.get_by_role("button", name="Try Again").click()
        expect(toasts).to_contain_text("Installing Moorline: Fetching libraries", timeout=INSTALL_SECONDS * 1_000)
        code.open("thanks.py")
        code.press("Control+End")
        code.keys.type("outbox.", delay=30)  # before there is a server to hear of it
        expect(code.status).to_contain_text("ready", timeout=INSTALL_SECONDS * 1_000)
        code.draws("    outbox.enqueue_letter")
        code.press("Tab")
        code.saves("thanks.py", "    outbox.enqueue_letter")
        assert not (root / ".venv").exists()


def test_the_extension_finds_a_server_off_the_path_and_offers_to_upgrade_it(account, home, root, tmp_path):
    pretend_installed(home / ".local/bin", "0.0.9")
    with vscode(root, tmp_path / "code", variables=account, **{"moorline.serverPath": ""}) as code:
        toasts = code.page.locator(".notifications-toasts")
        expect(toasts).to_contain_text("server is version 0.0.9")
        toasts.get_by_role("button", name="No", exact=True).click()
        expect(code.status).to_contain_text("ready")


@pytest.mark.timeout(2 * INSTALL_SECONDS)
def test_the_plugin_alone_gets_to_ghost_text(account, home, root):
    offer_llama(home)
    with Neovim(root, account, model=MODEL, eagerness=0.8) as nvim:
        nvim.api.command("edit app.py | hide edit thanks.py")
        wait_for(lambda: nvim.status() == "Moorline: installing")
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


def test_a_no_is_remembered_and_a_failure_gives_its_remedy(account, root):
    for questions in (1, 0):
        with Neovim(root, account | {"CXX": "no-such-compiler"}) as nvim:
            nvim.api.exec_lua("reply = 2")
            nvim.api.command("edit app.py | Moorline status")
            assert "Run :Moorline install" in nvim.notice("not running")
            assert len(nvim.questions()) == questions
            if not questions:
                nvim.api.command("Moorline install")
                assert "Install g++" in nvim.notice("there is no C++ compiler")


def test_a_python_that_only_offers_to_install_one_is_passed_over(account, home, root):
    (home / "tools/python3").unlink()
    shutil.copy("/bin/false", home / "tools/python3")
    with Neovim(root, account) as nvim:
        assert nvim.api.exec_lua("return require('moorline.programs').python()") != str(home / "tools/python3")


@pytest.mark.parametrize(("version", "said"), [("0.0.9", "Upgrade the server?"), ("10.0.0", "Upgrade the plugin.")])
def test_a_server_off_the_path_is_found_and_its_version_is_noticed(account, home, root, version, said):
    pretend_installed(home / ".local/bin", version)
    with Neovim(root, account, model=MODEL) as nvim:
        nvim.api.exec_lua("reply = 2")
        nvim.api.command("edit app.py")
        (told,) = wait_for(lambda: [it for it in nvim.questions() + nvim.notices() if version in it])
        assert told.endswith(said)
        wait_for(nvim.status)  # it runs all the same
