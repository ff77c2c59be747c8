"""What the editor's own language server lists after a dot leads, and rules nothing out."""

import pytest

from moorline_indexer.keeper.protocol import Progress
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.session.project import Project
from moorline_server.settings import Settings
from support.scripted import engine_for
from support.workspaces import sync, write

FILES = """
    #- other.rs
    fn other(cache: Cache) { cache.fetch(); }
    #- main.rs
    fn main() {
        let n = %s$0
    }
"""


def first_name(root, family, typed, writes, names, before=None):
    context = write(root, FILES % typed)
    listed = ListedMembers(before or context.statement, frozenset(names)) if names else None
    engine = engine_for(root, context, writes, family, unverified_penalty=3.0)
    engine.suggest(Request(context, True), Stop())  # what it keeps must not hide a list that comes later
    return engine.suggest(Request(context, True, listed=listed), Stop()).text.partition("(")[0]


@pytest.mark.parametrize("typed", ["client.", "Client::"])
@pytest.mark.parametrize(("names", "expected"), [((), "fetch"), (("drain", "close"), "drain")])
def test_a_listed_name_beats_one_that_the_workspace_spells_for_another_type(root, family, typed, names, expected):
    assert first_name(root, family, typed, {"fetch();\n": 0.6, "drain();\n": 0.4}, names) == expected


def test_a_name_that_the_model_is_sure_of_stands_though_it_is_not_listed(root, family):
    assert first_name(root, family, "client.", "fetch();\n", ["drain"]) == "fetch"


def test_a_list_says_nothing_of_another_dot(root, family):
    writes = {"fetch();\n": 0.6, "drain();\n": 0.4}
    assert first_name(root, family, "pool.get().", writes, ["drain"], "    let n = pool.") == "fetch"


@pytest.mark.parametrize(
    ("settings", "has_own_lists", "is_checked"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"exclude": ("x/",)}, False, True),
        ({"model_url": "http://m"}, False, True),
    ],
)
def test_where_a_name_could_be_from_an_excluded_file_it_must_be_spelled_in_sight(
    root, settings, has_own_lists, is_checked
):
    write(root, FILES % "client.")
    sync(root, **{key: value for key, value in settings.items() if key == "exclude"}).close()
    with Project(root, Settings(**settings)) as project:
        project.progress = Progress(has_own_lists=has_own_lists)
        listed = ListedMembers("client.", frozenset(["fetch", "typed_here", "salary_of"]))
        names = project.visible_members(listed, "fn typed_here() {}").names
    assert names == {"fetch", "typed_here"} | (set() if is_checked else {"salary_of"})
