"""Changes in Neovim: the hint, the list, Apply All, and whose Tab is. A stand-in for the server gives the sites."""

import pytest

from benchmarks.harness.client import wait_for
from support.neovim import Neovim
from support.stand_in import StandIn

NEXT_EDIT = "textDocument/copilotInlineEdit"
FILES = {
    "own.py": "def new():\n    pass\n\nold()\n" + "pad = " + "1 + " * 50 + "old()\n",
    "one.py": "é = old() + old()\n",
    "two.py": "old()\nany.old()\nold(*rest)\n",
}
HEADING = {"id": "1", "label": "Rename old to new", "paused": False}
NO_SITES = dict.fromkeys(("done", "sure", "skipped", "unsure", "manual"), 0)
# Each opens or closes as `is_on` says, with the calls and the events of the plugin's source.
RIVALS = {
    "blink.cmp": """
        package.loaded["blink.cmp"] = { is_menu_visible = function() return is_on end, snippet_active = function() end }
        function switch() vim.api.nvim_exec_autocmds("User", { pattern = is_on and "BlinkCmpMenuOpen" or "BlinkCmpMenuClose" }) end
    """,
    "nvim-cmp": """
        local listeners = {}
        local event = { on = function(_, name, listener) listeners[name] = listener end }
        package.loaded.cmp = { visible = function() return is_on end, event = event }
        function switch() listeners[is_on and "menu_opened" or "menu_closed"]() end
    """,
    "LuaSnip": """
        package.loaded.luasnip = { locally_jumpable = function(direction) return is_on and direction == 1 end }
        function switch() vim.cmd("doautocmd CursorMovedI") end
    """,
}
RESET = """
vim.cmd("stopinsert | silent! cclose | silent only! | silent %bwipeout! | set wrap")
package.loaded["blink.cmp"], package.loaded.cmp, package.loaded.luasnip, is_on, notices = nil, nil, nil, false, {}
require("moorline.change").go_on()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return StandIn(tmp_path_factory.mktemp("bin"))


@pytest.fixture(scope="module")
def running(server, tmp_path_factory):
    root = tmp_path_factory.mktemp("files").resolve()
    for name, text in FILES.items():
        (root / name).write_text(text)
    with Neovim(root, program=server.program) as editor:
        yield editor


@pytest.fixture
def nvim(running, server):
    server.replies({NEXT_EDIT: {"edits": []}, "textDocument/inlineCompletion": None, "moorline.change": None})
    running.api.exec_lua(RESET)
    running.api.command("edit own.py")
    wait_for(running.is_ready)
    yield running
    running.api.input("<Esc>")
    assert running.api.vvars["errmsg"] == ""


def site(nvim, path, row, column, state="sure", **fields):
    span = {"start": {"line": row, "character": column}, "end": {"line": row, "character": column + 3}}
    place = {"id": f"{path}#{row}.{column}", "uri": (nvim.root / path).as_uri(), "path": path, "range": span}
    edit = {"oldText": "old", "text": None if state == "manual" else "new", "line": FILES[path].split("\n")[row]}
    return place | edit | {"version": None, "state": state, "reason": "", "skipped": False} | fields


def offer(server, found=None, **counts):
    change = HEADING | NO_SITES | counts | {"total": sum(counts.values())}
    edits = []
    if found:
        place = f"{found['path']}:{found['range']['start']['line'] + 1}"
        edit = {"site": found["id"], "textDocument": {"uri": found["uri"]}, "place": place, "rule": "rename"}
        edits = [
            {key: value for key, value in (edit | found).items() if value is not None} | {"label": HEADING["label"]}
        ]
    server.replies({NEXT_EDIT: {"edits": edits, "change": change}})


def plan(nvim, server):
    sites = [
        site(nvim, "one.py", 0, 4),
        site(nvim, "one.py", 0, 12),
        site(nvim, "two.py", 0, 0),
        site(nvim, "two.py", 1, 4, "unsure", reason="Its type is not known"),
        site(nvim, "two.py", 2, 0, "manual", reason="It spreads its arguments"),
    ]
    server.replies({"moorline.change": HEADING | {"sites": sites}})
    return sites


def retype(nvim):
    nvim.api.input("gg0wcwnew")


def text_of(nvim, name):
    nvim.api.funcs.bufload(nvim.api.funcs.bufadd(name))
    return "\n".join(nvim.api.funcs.getbufline(name, 1, "$")) + "\n"


def choices(server):
    return [it for params in server.heard("moorline.change") for it in params.get("arguments") or []]


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ({"done": 12}, "Finished: Rename old to new (12 done)"),
        ({"done": 11, "skipped": 1, "manual": 2}, "Not finished: Rename old to new (11 done, 1 skipped, 2 to check)"),
    ],
)
def test_the_hint_counts_and_the_end_says_what_is_left(nvim, server, counts, said):
    offer(server, site(nvim, "own.py", 3, 0), done=2, sure=10, unsure=1, manual=1)
    retype(nvim)
    nvim.shows("oldnew()  Tab: Rename old to new (3 of 12, and 2 to check)\n")
    assert nvim.status() == "Moorline: ready, 12 left to change"
    offer(server, **counts)
    nvim.api.input("<Tab>")
    nvim.shows(f"new()  {said}")
    assert nvim.notice(said).endswith("done)" if len(counts) == 1 else "See :Moorline change")


@pytest.mark.parametrize(("moves", "line"), [("<Down><Home>", "        pass"), ("<Down><Down>", "    ")])
def test_at_a_lines_start_tab_indents(nvim, server, moves, line):
    offer(server, site(nvim, "own.py", 3, 0), sure=1)
    retype(nvim)
    nvim.shows("Tab: Rename")
    nvim.api.input(moves + "<Tab>")
    nvim.line_becomes(line)
    assert "\nold()\n" in nvim.text()


def test_a_hint_that_would_be_cut_off_goes_beside_its_line(nvim, server):
    offer(server, site(nvim, "two.py", 0, 0), sure=1)
    nvim.api.command("55vsplit")
    retype(nvim)
    wait_for(lambda: "Tab: Rename old to new (1 of 1), at two.py:1" in nvim.screen().split("\n")[1], 10)


def test_tab_leads_to_a_site_at_a_lines_start_and_applies_it(nvim, server):
    offer(server, site(nvim, "two.py", 0, 0), sure=1)
    retype(nvim)
    nvim.shows("Tab: Rename old to new (1 of 1), at two.py:1")
    nvim.api.input("<Tab><Tab>")
    nvim.holds("new()\nany.old()\n")


@pytest.mark.parametrize(
    ("row", "column", "hide"), [(4, 206, "set nowrap"), (3, 0, "3,4fold"), (3, 0, "split | resize 2")]
)
def test_an_edit_out_of_sight_is_shown_first(nvim, server, row, column, hide):
    offer(server, site(nvim, "own.py", row, column), sure=1)
    retype(nvim)
    nvim.shows("oldnew()")
    nvim.api.command(hide)
    nvim.api.input("<Tab>")
    wait_for(lambda: nvim.api.current.window.cursor == (row + 1, column), 10)
    nvim.shows("oldnew")
    assert nvim.text() == FILES["own.py"]
    nvim.api.input("<Tab>")
    wait_for(lambda: nvim.api.current.line.endswith("new()"), 10)


@pytest.mark.parametrize("fields", [{"rule": "repeat", "site": None}, {"rule": "signature", "text": "other"}])
def test_ghost_text_gives_way_only_at_what_was_retyped(nvim, server, fields, monkeypatch):
    monkeypatch.setitem(HEADING, "id", fields["rule"])  # a new change
    server.replies({"textDocument/inlineCompletion": {"items": [{"insertText": "_ghost"}]}})
    offer(server, site(nvim, "own.py", 3, 0, **fields), sure=1)
    retype(nvim)
    nvim.shows(f"def new():\n    pass\n\nold{fields.get('text', 'new')}()  Tab: Rename")
    asked = len(server.heard(NEXT_EDIT))
    nvim.api.input("<Down><End>ed")
    wait_for(lambda: len(server.heard(NEXT_EDIT)) > asked)
    nvim.shows("    passed_ghost\n\nold()\n")


@pytest.mark.parametrize("rival", RIVALS)
def test_a_plugins_menu_or_snippet_has_tab_and_the_hint_does_not_say_tab(nvim, server, rival):
    nvim.api.exec_lua(RIVALS[rival])
    nvim.api.command("inoremap <buffer> <Tab> <Cmd>let b:tabs = get(b:, 'tabs') + 1<CR>")
    offer(server, site(nvim, "own.py", 3, 0), sure=1)
    retype(nvim)
    for is_on, hint in (("false", "Tab: Rename"), ("true", "Rename"), ("false", "Tab: Rename"), ("true", "Rename")):
        nvim.shows("oldnew()")
        nvim.api.exec_lua(f"is_on = {is_on}; switch()")
        nvim.shows(f"oldnew()  {hint}")
    nvim.api.input("<Tab>")
    server.replies({"textDocument/inlineCompletion": {"items": [{"insertText": "_ghost"}]}})
    nvim.api.input("<Down><End>ed")
    wait_for(nvim.ghost)
    nvim.api.input("<Tab>")
    wait_for(lambda: nvim.api.current.buffer.vars.get("tabs") == 2, 10)
    assert "    passed\n\nold()\n" in nvim.text()


def test_neovims_own_menu_and_snippets_have_tab(nvim, server):
    offer(server, site(nvim, "own.py", 3, 0), sure=1)
    retype(nvim)
    nvim.shows("Tab: Rename")
    nvim.api.command("setlocal completeopt=menuone,noselect | call complete(5, ['newer'])")
    nvim.shows("oldnew()  Rename")
    nvim.api.input("<C-E><Down><End><Cmd>lua vim.snippet.expand('($1, $2)')<CR>a")
    nvim.shows("    pass(a, )\n\noldnew()  Rename")
    nvim.api.input("<Tab>b")
    nvim.holds("    pass(a, b)\n\nold()\n")


def test_a_key_that_a_plugin_maps_during_an_offer_stays_mapped(nvim, server):
    offer(server, site(nvim, "own.py", 3, 0), sure=1)
    retype(nvim)
    nvim.shows("Tab: Rename")
    nvim.api.command("inoremap <buffer> <Tab> theirs")
    nvim.api.input("<Esc>")
    wait_for(lambda: nvim.api.funcs.maparg("<Tab>", "n"))
    assert nvim.api.funcs.maparg("<Tab>", "i") == "theirs"


def test_esc_skips_a_site_and_esc_again_leaves_the_rest_to_be_resumed(nvim, server):
    offer(server, site(nvim, "own.py", 3, 0), sure=3)
    retype(nvim)
    nvim.api.input("<Esc>")
    nvim.shows("(1 of 3)")
    sites = plan(nvim, server)
    offer(server, sites[0], sure=2, skipped=1)
    nvim.api.input("<Esc>")
    nvim.shows("(2 of 3), at one.py:1")
    server.replies({"moorline.change": HEADING | {"paused": True, "sites": sites}})
    nvim.api.input("<Esc>")
    nvim.notice("Paused: Rename old to new (3 to apply, 2 to check)")
    assert "Tab" not in nvim.screen()
    outcomes = [(it["id"], it["outcome"]) for it in server.heard("moorline/nextEditOutcome")]
    assert outcomes[-2:] == [("own.py#3.0", "dismissed"), ("one.py#0.4", "shown")]
    nvim.api.command("Moorline change resume")
    nvim.shows("(2 of 3), at one.py:1")
    assert choices(server)[-2:] == [{"action": "pause"}, {"action": "resume"}]


def test_the_list_shows_every_site_and_an_unsure_one_takes_a_choice_of_its_own(nvim, server):
    plan(nvim, server)
    nvim.api.command("Moorline change")
    nvim.shows(
        "one.py|1 col 6| [sure] é = old() + old()  → new\n"
        "one.py|1 col 14| [sure] é = old() + old()  → new\n"
        "two.py|1 col 1| [sure] old()  → new\n"
        "two.py|2 col 5 warning| [unsure] any.old()  → new  (Its type is not known)\n"
        "two.py|3 col 1 error| [manual] old(*rest)  (It spreads its arguments)\n"
    )
    nvim.api.input("Ga")
    nvim.notice("no edit for this site")
    for keys, action, ids in (("x", "keep", ["two.py#2.0"]), ("ggVjs", "skip", ["one.py#0.4", "one.py#0.12"])):
        nvim.api.input(keys)
        wait_for(lambda action=action, ids=ids: {"action": action, "sites": ids} in choices(server), 10)
    nvim.api.input("4Ga")
    wait_for(lambda: text_of(nvim, "two.py") == "old()\nany.new()\nold(*rest)\n", 10)
    nvim.api.input("u")
    wait_for(lambda: text_of(nvim, "two.py") == FILES["two.py"], 10)


@pytest.mark.parametrize("undone_in", ["own.py", "two.py"])
def test_all_sure_sites_are_applied_at_once_and_one_undo_takes_that_back(nvim, server, undone_in):
    plan(nvim, server)
    nvim.api.input("A  # typed<Esc>:Moorline change all<CR>")
    nvim.notice("Not finished")
    applied = ["é = new() + new()\n", "new()\nany.old()\nold(*rest)\n"]
    nvim.api.command(f"buffer {undone_in}")
    for keys, texts in (("", applied), ("u", [FILES["one.py"], FILES["two.py"]]), ("<C-R>", applied)):
        nvim.api.input(keys)
        wait_for(lambda texts=texts: [text_of(nvim, "one.py"), text_of(nvim, "two.py")] == texts, 10)
        assert "# typed" in text_of(nvim, "own.py")


@pytest.mark.parametrize("fields", [{"oldText": "odd"}, {"version": 99}])
def test_nothing_is_applied_if_one_file_has_changed(nvim, server, fields):
    sites = [site(nvim, "one.py", 0, 4), site(nvim, "two.py", 0, 0, **fields)]
    server.replies({"moorline.change": HEADING | {"sites": sites}})
    nvim.api.command("Moorline change all")
    nvim.notice("two.py has changed")
    assert text_of(nvim, "one.py") == FILES["one.py"]


def test_with_no_change_each_word_says_so(nvim):
    words = nvim.api.funcs.getcompletion("Moorline change ", "cmdline")
    for word in words:
        nvim.api.command(f"Moorline change {word}")
    wait_for(lambda: nvim.notices() == ["Moorline: no change is in progress."] * 9, 10)
