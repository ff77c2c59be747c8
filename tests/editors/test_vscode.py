"""The packaged extension in real VS Code, with the real server and model. The tests follow one another."""

import pytest
from playwright.sync_api import expect

from client import wait_for
from support.vscode import vscode
from support.workspaces import SHOP, write


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP.replace("        pass\n", ""))
    write(root, '#- .vscode/settings.json\n{"moorline.serverPath": "/bin/false", "moorline.model": "/none.gguf"}\n')
    write(root, "#- web.ts\nfunction target() {}\n\n\ntarget()")
    return root


@pytest.fixture(scope="module")
def code(shop, tmp_path_factory):
    with vscode(shop, tmp_path_factory.mktemp("code"), **{"moorline.eagerness": 0.8}) as editor:
        expect(editor.status).to_contain_text("ready")
        yield editor


def test_ghost_text_is_accepted_saved_and_explained(code, shop):
    code.open("app.py")
    code.keys.press("Control+End")
    code.keys.type("    outbox.", delay=60)

    def type_the_dot_again():
        """On a busy machine, an automatic request can run out of time."""
        for key in ("Backspace", "."):
            code.keys.press(key)

    wait_for(lambda: code.ghost().startswith("enqueue_letter") or type_the_dot_again(), pause=3)
    code.run("Moorline: Explain Last Suggestion")
    expect(code.webview().locator("body")).to_contain_text("enqueue_letter")
    code.keys.type("e")
    wait_for(lambda: code.ghost().startswith("nqueue_letter"))
    code.keys.press("Tab")
    code.keys.press("Control+S")
    wait_for(lambda: "    outbox.enqueue_letter" in (shop / "app.py").read_text())
    code.webview().get_by_role("link", name="notices.py").first.click()
    code.shows("notices.py")


def test_accepting_adds_the_import(code, shop):
    code.run("View: Close All Editor Groups")
    code.open("app.py")
    for key in ("Control+End", "Shift+Home"):
        code.keys.press(key)
    code.keys.type("return reverse_ch", delay=60)
    wait_for(lambda: code.ghost().startswith("arge") or code.keys.press("Alt+\\"), pause=4)
    code.keys.press("Tab")
    wait_for(
        lambda: code.keys.press("Control+S") or "from pay import reverse_charge" in (shop / "app.py").read_text(),
        pause=0.5,
    )


def test_go_to_definition(code):
    code.open("notices.py")
    for key in ("Control+Home", "End", "F12"):
        code.keys.press(key)
    code.shows("mail.py")


def test_beside_another_server_a_definition_shows_once(code):
    code.open("web.ts")
    for key in ("Control+End", "Home"):
        code.keys.press(key)

    def typescript_answers():
        code.run("Show or Focus Hover")
        code.page.wait_for_timeout(1_000)
        hovers = code.page.locator(".monaco-hover").all_inner_texts()
        code.keys.press("Escape")
        return any("target(): void" in hover for hover in hovers)

    wait_for(typescript_answers)
    code.keys.press("F12")
    expect(code.page.locator("#status\\.editor\\.selection")).to_contain_text("Ln 1, Col 10")
    expect(code.page.locator(".peekview-widget")).to_have_count(0)


def test_search_and_ask_open_their_sources(code):
    code.run("Moorline: Search Workspace", "money back")
    code.page.locator(".quick-input-list .monaco-list-row", has_text="reverse_charge").first.click()
    code.shows("pay.py")
    code.run("Moorline: Ask a Question", "where is welcome defined?")
    code.webview().get_by_role("link", name="notices.py:4").click()
    code.shows("notices.py")


def test_reindex_pause_and_settings_without_a_restart(code):
    code.run("Moorline: Reindex Workspace")
    expect(code.page.locator(".notifications-toasts")).to_contain_text("Moorline indexed 7 files")
    code.run("Moorline: Toggle Retrieval")
    expect(code.status).to_contain_text("no retrieval")
    code.run("Moorline: Pause or Resume")
    expect(code.status).to_contain_text("paused")


def test_while_paused_and_in_a_comment_the_key_still_asks(code):
    expect(code.status).to_contain_text("paused")
    code.run("View: Close All Editor Groups")
    code.open("pay.py")
    code.keys.press("Control+End")
    code.keys.type("\n# Return the")
    code.keys.press("Alt+\\")
    wait_for(code.ghost)


def test_choose_model_lists_the_presets(code):
    code.run("Moorline: Choose Model")
    presets = code.page.locator(".quick-input-list .monaco-list-row")
    expect(presets.filter(has_text="smollm2-135m")).to_contain_text("on this machine, Apache-2.0")
