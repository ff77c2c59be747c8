"""The packaged extension in real VS Code, with its default settings and the real server.

The tests share one window, since it takes long to start. Most use a scripted model, and the last ones a stand-in
for the server.
"""

import contextlib
import json
import re

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness.client import MODEL, PROGRAM, wait_for
from support.crashing import CAUSE, crashing_server
from support.stand_in import CRASH, READY, StandIn
from support.typist import FILES, ScriptedModel
from support.vscode import ACTIVE, packaged, vscode
from support.workspaces import SHOP, write

OTHERS = """
    #- .vscode/settings.json
    {"moorline.serverPath": "/bin/false", "moorline.model": "/none.gguf", "moorline.exclude": ["dist/", "!private/"]}
    #- private/salaries.py
    SALARY = 1
    #- dist/salaries.py
    SALARY = 2
    #- salaries.py
    SALARY = 3
    #- web.ts
    function receipt() {}


    receipt()
    #- till.py
    import cashbox


    class Receipt:
        pass
    #- pump.py
    class Pump:
        def drain(self):
            pass
    #- cellar.py
    from pump import Pump

    Pump().drain()
    Pump().drain()
    #- yard.py
    from pump import Pump


    def empty(pump: Pump):
        pump.drain()  # `Pump.drain` is slow
"""
# What Moorline uses of the API of Microsoft's Python extension, which cannot be downloaded for tests.
PYTHON_EXTENSION = """
exports.activate = () => ({ environments: {
  getActiveEnvironmentPath: () => ({ path: %s }),
  onDidChangeActiveEnvironmentPath: new (require("vscode").EventEmitter)().event,
} });
"""
# Lists members as rust-analyzer's extension does.
RUST_EXTENSION = """
const { languages, CompletionItem, CompletionItemKind } = require("vscode");
const members = [new CompletionItem("quench_the_zebra(…)", CompletionItemKind.Method), new CompletionItem("quit", CompletionItemKind.Snippet)];
exports.activate = () => languages.registerCompletionItemProvider("rust", { provideCompletionItems: () => members }, ".");
"""


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="module")
def python_extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chosen").resolve()
    write(
        folder,
        "#- pyvenv.cfg\nversion = 3.12.1\n#- bin/python\n#- lib/python3.12/site-packages/cashbox.py\nTILLS = 1\n",
    )
    return packaged(folder, "ms-python.python", PYTHON_EXTENSION % json.dumps(str(folder / "bin/python")))


@pytest.fixture(scope="module")
def window(model, python_extension, tmp_path_factory):
    root = tmp_path_factory.mktemp("shop").resolve()
    for files in (SHOP, FILES, OTHERS):
        write(root, files)
    settings = {"moorline.model": "", "moorline.model_url": model.url, "moorline.exclude": ["private/"]}
    rust_extension = packaged(tmp_path_factory.mktemp("rust"), "tests.rust", RUST_EXTENSION, ["onLanguage:rust"])
    with vscode(
        root, tmp_path_factory.mktemp("code"), packages=[python_extension, rust_extension], **settings
    ) as editor:
        expect(editor.status).to_contain_text("ready", timeout=150_000)
        yield editor


@pytest.fixture
def code(window, model, tmp_path):
    model.may_go_on.clear()
    yield window
    model.may_go_on.set()
    window.page.screenshot(path=tmp_path / "at_the_end.png")
    window.press("Escape")
    window.run("File: Save All Files")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    window.run("View: Close All Editor Groups")
    expect(window.page.locator(".tab")).to_have_count(0)


@pytest.fixture
def stand_in(code, tmp_path):
    """It stays in the real server's place, so the tests that use it come last."""
    server = StandIn(tmp_path / "bin")
    code.configure(**{"moorline.serverPath": str(server.program)})
    wait_for(lambda: server.heard("moorline.status"))
    expect(code.status).to_have_text("Moorline: ready")
    return server


def start(code, name, typed):
    """Type at the end of a new file's function."""
    file = code.root / name
    file.write_text(f"def {file.stem}(rows):\n    ")
    code.open(str(name))
    expect(
        code.page.locator(f"{ACTIVE} .bracket-highlighting-0").first
    ).to_be_visible()  # now brackets close themselves
    code.press("Control+End")
    code.keys.type(typed, delay=30)


def rename_parameter(code, file, name):
    """Retype the last one on the first line. Stepping out of the word ends VS Code's own list, which would take Tab."""
    code.open(file)
    code.press("Control+Home", "End", "ArrowLeft", "ArrowLeft", "Control+Backspace")
    code.keys.type(name, delay=120)
    code.press("End")
    expect(code.list).to_be_hidden()


def servers_of(code):
    servers = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):  # it may end while it is looked at
            if process.status() != psutil.STATUS_ZOMBIE and process.cmdline()[-2:] == [PROGRAM, "serve"]:
                servers.append(process)
    return servers


def test_in_the_middle_of_a_line_tab_replaces_the_closer_and_explain_shows_that_line(code):
    start(code, "middle.py", "found = sorted(")
    code.draws("    found = sorted(rows, key=len) or rows\n")
    code.press("Tab")
    code.saves("middle.py", "    found = sorted(rows, key=len) or rows")
    assert (code.root / "middle.py").read_text().endswith(" or rows")
    code.run("Moorline: Explain Last Suggestion")
    expect(code.webview().locator("pre").first).to_have_text("found = sorted(rows, key=len) or rows")
    expect(code.webview().locator("b")).to_have_text("rows, key=len) or rows")


def test_a_word_of_a_block_is_accepted_inside_its_brackets(code):
    start(code, "words.py", "if any(")
    code.draws("    if any(rows) and rows[0]:\n        return rows")
    code.press("Control+ArrowRight")
    code.saves("words.py", "    if any(rows)")
    assert (code.root / "words.py").read_text().endswith("    if any(rows)")
    code.draws("    if any(rows) and rows[0]:\n        return rows")
    code.press("Tab")
    code.saves("words.py", "    if any(rows) and rows[0]:\n        return rows")


def test_word_by_word_a_bracket_closes_itself_and_is_typed_over(code):
    start(code, "pairs.py", "found = ")
    for line in ("sorted", "sorted()", "sorted(rows)"):
        code.draws("    found = sorted(rows, key=len) or rows\n")
        code.press("Control+ArrowRight")
        wait_for(lambda line=line: code.screen(ghost=False).endswith(f"    found = {line}\n"), 60)
    code.keys.type(")!")
    code.saves("pairs.py", "    found = sorted(rows)!")
    assert (code.root / "pairs.py").read_text().endswith("!")


def test_a_suggestion_grows_with_no_key_and_no_flicker(code, model):
    start(code, "grows.py", "total = ")
    code.draws("    total = sum(rows)")
    assert "max" not in code.screen()
    code.page.evaluate("""() => {
      window.blankFrames = 0;
      const look = () => { window.blankFrames += !document.querySelector(".ghost-text-decoration"); requestAnimationFrame(look) };
      look();
    }""")
    model.may_go_on.set()
    code.draws("    total = sum(rows) + len(rows) + max(rows) + min(rows)\n")
    assert code.page.evaluate("window.blankFrames") == 0
    code.press("Tab")
    code.saves("grows.py", "    total = sum(rows) + len(rows) + max(rows) + min(rows)")


def test_what_was_dismissed_comes_back_only_on_another_line(code, model):
    start(code, "dismissed.py", "total = ")
    code.draws("    total = sum(rows)")
    code.press("Escape")
    code.draws("    total = \n")
    model.may_go_on.set()
    # It grows; the same place is reached again; its start is typed; its line moves down.
    for keys in ((), ("Backspace", "Space"), "sum(", ("Control+Shift+Enter", "ArrowDown", "End", "ArrowLeft", "r")):
        code.press(*keys)
        code.page.wait_for_timeout(1_000)  # nothing marks that a text has not come
        assert code.ghost() == ""
    code.press("Control+Enter")
    code.keys.type("total = ", delay=30)
    code.draws("    total = sum(rows) + len(rows)")


def test_a_name_gets_its_import_by_word(code):
    start(code, "by_word.py", "paid = ")
    code.draws("paid = reverse_charge(rows, rows)")
    code.press("Control+ArrowRight")
    code.draws("from pay import reverse_charge\n")


def test_a_name_gets_its_import_from_the_editors_list(code):
    code.open("mail.py")
    code.press("Control+K", "Enter")  # keeps it open, so that its words are listed
    start(code, "listed.py", "box = Outb")
    expect(code.list).to_contain_text("Outbox")
    focused = code.list.locator(".monaco-list-row.focused")
    if "Outbox" not in focused.inner_text():  # after quick typing, the list may offer the half-typed word too
        code.press("ArrowDown")
    expect(focused).to_contain_text("Outbox")
    code.press("Tab")
    code.draws("from mail import Outbox\n")
    code.draws("    box = Outbox\n")


def test_a_notebooks_cell_knows_the_names_of_the_cell_above(code):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": it} for it in ("rows = [1]", "found =")]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 4}
    (code.root / "cells.ipynb").write_text(json.dumps(notebook))
    code.choose(str(code.root / "cells.ipynb"), "cells.ipynb")
    code.page.locator(".view-line", has_text="found").click()
    code.press("End", "Space")
    expect(code.page.locator(".view-line", has_text="found")).to_contain_text("sorted(rows, key=len) or rows")


def test_a_renamed_parameter_is_mended_in_two_other_files_with_tab_alone(code):
    rename_parameter(code, "prices.py", "cents")
    hint = "Tab: Rename amount to cents"
    for shown in (
        f"return amount«cents» * 1.2«{hint} (1 of 3)»\n",
        f"return cents * 1.2«{hint} (2 of 3), at basket.py:5»\n",
        f"gross(amount«cents»=3)«{hint} (2 of 3)»\n",
        f"gross(cents=3)«{hint} (3 of 3), at invoice.py:3»\n",
        f"gross(amount«cents»=40)«{hint} (3 of 3)»\n",
    ):
        code.draws(shown)
        code.press("Tab")
    code.draws("gross(cents=40)\namount = 7\n")
    expect(code.toasts).to_contain_text("Finished: Rename amount to cents (3 done)")
    code.run("File: Save All Files")
    code.saves("prices.py", "def gross(cents):\n    return cents * 1.2\n")
    code.saves("basket.py", "    return gross(cents=3)\n")
    code.saves("invoice.py", "gross(cents=40)\namount = 7\n")


def test_a_change_is_left_resumed_listed_and_applied_at_once_and_one_undo_takes_that_back(code):
    code.open("pump.py")
    code.press("Control+Home", "ArrowDown", "End", *["ArrowLeft"] * len("(self):"), "Control+Backspace")
    code.keys.type("flush", delay=120)
    code.press("End")
    for shown in ("(1 of 3, and 1 to check)", "(2 of 3, and 1 to check)"):
        code.draws(shown)
        code.press("Escape")
    expect(code.toasts).to_contain_text("Paused: Rename drain to flush (2 to apply, 1 skipped, 1 to check)")
    code.toasts.get_by_role("button", name="Resume").click()
    code.draws("(1 of 3, and 1 to check)")
    left = code.page.locator(".statusbar-item", has_text="Rename drain to flush")
    code.run("Moorline: Apply All Sure Edits")
    expect(code.toasts).to_contain_text("Not finished: Rename drain to flush (3 done, 1 to check)")
    code.press("Control+Z")
    expect(left).to_contain_text("4 left")
    assert "def flush(self)" in code.screen()
    code.run("Moorline: Apply All Sure Edits")
    expect(left).to_contain_text("1 left")
    left.click()
    expect(code.page.locator(".panel .monaco-list-row.focused")).to_contain_text(re.compile("is slow.*unsure: "))
    code.press("a")
    expect(code.toasts).to_contain_text("Finished: Rename drain to flush (4 done)")
    code.run("File: Save All Files")
    for name, text in (
        ("cellar.py", "Pump().flush()\nPump().flush()\n"),
        ("yard.py", "pump.flush()  # `Pump.flush` is slow"),
    ):
        code.saves(name, text)
    code.run("View: Toggle Panel Visibility")


def test_esc_dismisses_an_edit_and_one_undo_takes_one_back(code):
    rename_parameter(code, "undone.py", "kegs")
    code.draws("print(rows«kegs»)")
    code.press("Tab")
    code.draws("return rows«kegs»")
    code.press("Escape")
    code.draws("print(kegs)\n    return rows\n")
    expect(code.toasts).to_contain_text("Not finished: Rename rows to kegs (1 done, 1 skipped)")
    code.press("Control+Z")
    code.saves("undone.py", "def undone(kegs):\n    print(rows)\n    return rows\n")
    code.run("Moorline: Show Statistics")
    expect(code.webview().locator("body")).to_contain_text("rename")
    for button in ("Cancel", "Reset"):
        code.run("Moorline: Reset Statistics")
        code.page.locator(".monaco-dialog-box").get_by_role("button", name=button, exact=True).click()
        if button == "Cancel":
            code.run("Moorline: Show Statistics")
            expect(code.webview().locator("body")).to_contain_text("rename")
    expect(code.toasts).to_contain_text("were reset")
    expect(code.webview().locator("body")).not_to_contain_text("rename")


def test_tab_does_what_the_user_sees(code):
    (code.root / "seen.py").write_text("def seen(rows):\n    print(rows)\n    return rows\n" + "totals = 1\n" * 90)
    code.open("seen.py")
    code.press("Control+Home", "End", "ArrowLeft", "ArrowLeft", "Control+Backspace")
    code.keys.type("total", delay=120)
    expect(code.list).to_contain_text("totals")
    code.draws("print(rows«total»)«Rename rows to total (1 of 2)»")
    code.press("Escape")
    code.draws("def seen(total):\n    print(rows«total»)«Tab: Rename")
    code.page.locator(f"{ACTIVE} .view-line").first.hover()
    while "print(" in code.screen():
        code.page.mouse.wheel(0, 400)
    code.page.wait_for_timeout(500)  # nothing marks that the extension has heard of it
    code.press("Tab")
    code.draws("print(rows«total»)")
    code.press("Home")
    code.draws("    print(rows)\n")
    code.press("Tab")
    code.saves("seen.py", "def seen(total):\n        print(rows)\n")
    code.run("Moorline: End the Change")
    expect(code.page.locator(".statusbar-item", has_text="Rename rows to total")).to_have_count(0)


def test_definitions_reach_the_workspace_and_the_chosen_interpreters_packages(code):
    for name, target in (("notices.py", "mail.py"), ("till.py", "cashbox.py")):
        code.open(name)
        code.press("Control+Home", "End", "F12")
        code.shows(target)


def test_beside_another_server_definitions_and_symbols_show_once(code):
    code.open("web.ts")
    code.press("Control+Home")
    expect(code.page.locator(f"{ACTIVE} .breadcrumbs-control")).to_contain_text("receipt")  # TypeScript has started
    code.press("Control+End", "ArrowUp", "F12")
    expect(code.page.locator("#status\\.editor\\.selection")).to_contain_text("Ln 1, Col 10")
    expect(code.page.locator(".peekview-widget")).to_have_count(0)
    code.press("F1")
    code.page.locator(".quick-input-box input").fill("#Receipt")
    expect(code.entries.filter(has_text="till.py")).to_have_count(1)
    expect(code.entries.filter(has_text="web.ts")).to_have_count(1)


def test_search_look_up_and_ask_open_their_sources(code):
    code.run("Moorline: Search Workspace", "money back")
    code.entries.filter(has_text="reverse_charge").first.click()
    code.shows("pay.py")
    code.open("config.py")
    code.press("Control+Home", "ArrowDown", "Control+ArrowRight", "Control+ArrowRight")
    code.run("Moorline: Look Up")
    expect(code.page.locator(".quick-input-box input")).to_have_value("config.py:Config.dump")
    code.press("Escape")
    code.run("Moorline: Ask a Question", "where is welcome defined?")
    expect(code.webview().locator(".prose code").first).to_have_text("welcome")
    code.webview().get_by_role("link", name="notices.py:4").click()
    code.shows("notices.py")


def test_the_users_and_the_workspaces_exclusions_both_hold(code):
    code.run("Moorline: Search Workspace", "SALARY")
    expect(code.entries.filter(has_text="SALARY = 3")).to_have_count(1)
    expect(code.entries.filter(has_text="salaries.py")).to_have_count(1)
    code.press("Escape")


def test_choose_model_starts_on_the_one_in_use(code):
    code.run("Moorline: Choose Model")
    expect(code.entries.filter(has_text="qwen2.5-coder-7b")).to_contain_text("MB to download, Apache-2.0")
    expect(code.page.locator(".quick-input-list .monaco-list-row.focused")).to_contain_text("scriptedin use")


def test_reindex_and_settings_apply_without_a_restart(code):
    code.run("Moorline: Reindex Workspace")
    expect(code.toasts).to_contain_text("Moorline indexed")
    code.run("Moorline: Toggle Retrieval")
    expect(code.status).to_contain_text("no retrieval")
    code.run("Moorline: Toggle Retrieval")
    expect(code.status).not_to_contain_text("no retrieval")
    code.configure(**{"moorline.languages": {"markdown": False}})
    code.open("docs/returns.md")
    expect(code.status).to_contain_text("off for markdown")
    code.run("Moorline: Explain Last Suggestion")
    expect(code.webview().locator("body")).to_contain_text("off for markdown")


def test_two_restarts_and_a_crash_leave_one_server_that_answers(code):
    (first,) = servers_of(code)
    for _ in range(2):
        code.run("Moorline: Restart Server")
    code.run("Moorline: Reindex Workspace")
    first.wait(30)
    expect(code.toasts).to_contain_text("Moorline indexed")
    (second,) = wait_for(lambda: len(found := servers_of(code)) == 1 and found)
    start(code, "crashed.py", "found = sorted")
    second.kill()
    wait_for(lambda: servers_of(code) not in ([], [second]))
    expect(code.status).to_contain_text("ready")
    code.keys.type("(")  # in a buffer that only the old server had
    code.draws("sorted(rows, key=len) or rows\n")


def test_while_paused_the_key_still_asks(code):
    code.run("Moorline: Pause or Resume")
    expect(code.status).to_contain_text("paused")
    start(code, "paused.py", "found = sorted(")
    code.press("Alt+\\")
    code.draws("sorted(rows, key=len) or rows\n")
    code.run("Moorline: Pause or Resume")
    expect(code.status).to_contain_text("ready")


def test_with_automatic_off_only_the_key_asks(code):
    code.configure(**{"moorline.automatic": False, "moorline.retrieval": False})
    expect(code.status).to_contain_text("no retrieval")  # the server has both now
    start(code, "asked.py", "found = sorted(")
    code.page.wait_for_timeout(1_000)  # nothing marks that a text has not come
    assert code.ghost() == ""
    code.press("Alt+\\")
    code.draws("sorted(rows, key=len) or rows\n")
    code.configure(**{"moorline.automatic": True, "moorline.retrieval": True})
    expect(code.status).not_to_contain_text("no retrieval")


def test_each_folder_of_a_workspace_has_its_own_index(code, tmp_path):
    write(tmp_path / "annex", "#- refunds.py\ndef reverse_charge(order, reason):\n    pass\n#- desk.py\n")
    (file := tmp_path / "both.code-workspace").write_text(
        json.dumps({"folders": [{"path": str(code.root)}, {"path": "annex"}]})
    )
    code.page.goto(code.page.url.partition("?")[0] + f"?workspace={file}", wait_until="commit")
    expect(code.status).to_contain_text("ready")
    for name, module in ((tmp_path / "annex/desk.py", "refunds"), (code.root / "counter.py", "pay")):
        start(code, name, "")
        expect(code.status).to_contain_text("ready")  # a name that is not indexed yet would be refused
        code.keys.type("paid = ", delay=30)
        code.draws("paid = reverse_charge(rows, rows)")
        code.press("Tab")
        code.draws(f"from {module} import reverse_charge\n")


def test_the_real_model_names_what_only_an_unopened_file_defines(code):
    code.configure(**{"moorline.model": MODEL, "moorline.model_url": "", "moorline.eagerness": 0.8})
    expect(code.status).to_have_text("Moorline: ready")
    code.open("app.py")
    code.press("Control+End", "ArrowUp", "End", "Control+Backspace")
    code.keys.type("outbox.", delay=30)
    code.draws("    outbox.enqueue_letter")
    code.run("Moorline: Explain Last Suggestion")
    code.webview().get_by_role("link", name="notices.py").first.click()
    code.shows("notices.py")


def test_a_member_that_only_another_extension_knows_is_suggested(code):
    """The model is still the real one. The workspace has exclusions, so a name counts only if something spells it."""
    (code.root / "pond.rs").write_text(
        "// Not quench_the_zebra.\nfn drink(client: Client, pool: Pool) {\n    pool.quit();\n    client\n}\n"
    )
    code.open("pond.rs")
    code.press("Control+End", "ArrowUp", "ArrowUp", "End")
    code.keys.type(".qu", delay=150)
    expect(code.list).to_contain_text("quench_the_zebra")
    code.press("Escape")
    expect(code.list).to_be_hidden()
    code.press("Alt+Backslash")
    code.draws("    client.quench_the_zebra")


def test_a_crash_of_llama_cpp_costs_only_the_model(code, tmp_path):
    program, model = crashing_server(tmp_path / "crashing")
    (code.root / "fares.py").write_text("def fare(miles):\n    return miles * 2\n")
    code.configure(**{"moorline.serverPath": program, "moorline.model": model, "moorline.model_url": ""})
    expect(code.status).to_have_attribute("aria-label", re.compile(f"failed.*{CAUSE}", re.DOTALL))
    expect(code.toasts).to_contain_text(CAUSE)
    code.open("notices.py")
    code.press("Control+Home", "End", "F12")
    code.shows("mail.py")
    code.run("Moorline: Search Workspace", "reverse_charge")
    code.entries.filter(has_text="pay.py").first.click()
    code.shows("pay.py")
    rename_parameter(code, "fares.py", "leagues")
    code.draws("return miles«leagues»")


def test_a_long_excerpt_wraps_and_a_question_that_fails_shows_why(code, stand_in, tmp_path):
    hit = {"path": "long.py", "uri": None, "start_line": 1, "symbol": "", "excerpt": "word " * 60 + "x" * 300}
    stand_in.replies({"moorline.ask": {"answer": "See [1], " + "y" * 200, "citations": [hit]}})
    code.run("Moorline: Ask a Question", "what is long?")
    expect(code.webview().locator("pre")).to_contain_text("xxx")
    for part in ("pre", "html"):
        assert code.webview().locator(part).evaluate("it => it.scrollWidth - it.clientWidth") == 0
    code.page.screenshot(path=tmp_path / "wrapped.png")
    stand_in.replies({"moorline.ask": {"error": "The model is missing. Fetch it."}})
    code.run("Moorline: Ask a Question", "why?")
    expect(code.webview().locator(".prose")).to_have_text("The model is missing. Fetch it.")


def test_after_a_crash_the_status_says_why_and_a_server_that_keeps_crashing_is_left_stopped(code, stand_in):
    start(code, "unsaved.py", "kept")
    failed = READY | {"state": "failed", "message": "The model crashed."}
    stand_in.replies({"moorline.ask": CRASH, "moorline.status": failed})
    code.run("Moorline: Ask a Question", "why?")
    expect(code.webview().locator(".prose")).to_contain_text("The server stopped before it answered.")
    expect(code.status).to_have_attribute("aria-label", re.compile("The model crashed"))
    opened = wait_for(lambda: stand_in.heard("textDocument/didOpen")[1:])
    assert opened[-1]["textDocument"]["text"].endswith("kept")
    stand_in.replies({"moorline.status": CRASH})
    code.run("Moorline: Ask a Question", "why?")
    expect(code.toasts).to_contain_text("The server keeps crashing. It was ended by SIGKILL.")
    assert len(stand_in.heard("initialize")) == 5
    stand_in.replies({"moorline.status": READY})
    code.toasts.get_by_role("button", name="Try Again").click()
    expect(code.status).to_contain_text("ready")


def test_a_server_that_does_not_start_gives_its_own_error_and_retrieval_still_toggles_both_ways(code, stand_in):
    for word in ("serve", "--version"):
        stand_in.replies({word: {"error": "ImportError: no numpy"}})
        code.run("Moorline: Restart Server")
        expect(code.toasts).to_contain_text(f"{word}` failed. ImportError: no numpy.")
    expect(code.toasts).not_to_contain_text("connection")
    for label in ("Moorline: failed (no retrieval)", "Moorline: failed"):
        code.run("Moorline: Toggle Retrieval")
        expect(code.status).to_have_text(label)


def test_two_windows_agree_on_a_pause(code, stand_in):
    with code.second_window() as other:
        expect(other.status).to_contain_text("ready")
        for window, label in ((code, "paused"), (other, "ready")):
            window.run("Moorline: Pause or Resume")
            expect(code.status).to_contain_text(label)
            expect(other.status).to_contain_text(label)


def test_a_pause_outlasts_a_reload_and_a_wrong_path_is_mended_in_the_settings(code, stand_in):
    code.run("Moorline: Pause or Resume")
    expect(code.status).to_contain_text("paused")
    code.configure(**{"moorline.serverPath": "/nowhere/moorline"})
    expect(code.status).to_contain_text("failed")
    code.reload()
    code.page.get_by_role("button", name="Open Settings").click()
    path = code.page.get_by_role("textbox", name="moorline.serverPath", exact=True)
    expect(path).to_have_value("/nowhere/moorline")
    path.fill(str(stand_in.program))
    expect(code.status).to_contain_text("paused")
    expect(code.toasts.locator(".codicon-error")).to_have_count(0)
    code.press("Escape")
    code.run("Moorline: Pause or Resume")
    expect(code.status).to_contain_text("ready")
