"""`moorline/lookup`, between the real server and an editor that answers well, late, badly or never."""

import threading

import pytest

from benchmarks.harness.client import INLINE, Client, wait_for
from moorline_server.lsp.member_lists import LOOKUP

ABOVE = "fn drink(client: Client) {\n    "
NAME = "quench_the_zebra"


@pytest.fixture(scope="module")
def pond(tmp_path_factory):
    return tmp_path_factory.mktemp("pond").resolve()


@pytest.fixture(scope="module")
def running(pond):
    with Client(pond, abilities={**INLINE, "experimental": {"moorlineLookup": True}}) as client:
        yield client.ready()


@pytest.fixture
def client(running):
    running.heard.clear()
    running.answers[LOOKUP] = lambda _: {"names": [NAME]}
    return running


@pytest.fixture
def typed(client, pond, request):
    """Gives the suggestion after a text. Each test has a file of its own, so no answer is left from another."""
    uri = (pond / f"f{abs(hash(request.node.name))}.rs").as_uri()

    def suggest(text, kind=1):
        client.edit(uri, f"{ABOVE}{text}\n}}\n", "rust")
        return client.suggest(uri, 1, 4 + len(text), kind)

    yield suggest
    client.close(uri)


def test_each_dot_is_asked_about_once_and_its_names_lead(client, typed):
    for text in ("client", "client.", "client.q"):
        typed(text, kind=2)
    assert wait_for(lambda: typed("client.qu").startswith(NAME[2:]))
    (question,) = client.told(LOOKUP)
    assert (question["position"], question["kind"]) == ({"line": 1, "character": 11}, "members")


@pytest.mark.parametrize("text", ["// the end.", 'print("a.', "let x = 1.", "for i in 0..", "let f = |x| ->"])
def test_nothing_is_asked_where_no_member_follows(client, typed, text):
    typed(text, kind=2)
    typed("Client::", kind=2)
    assert [it["position"]["character"] for it in wait_for(lambda: client.told(LOOKUP))] == [12]


def test_nothing_is_asked_in_a_language_whose_members_moorline_resolves(client, pond):
    client.edit(uri := (pond / "own.go").as_uri(), "package a\nfunc f() { client.", "go")
    client.suggest(uri, 1, 18)
    client.close(uri)
    assert client.told(LOOKUP) == []


def test_a_list_that_comes_after_an_empty_reply_has_the_editor_ask_again(client, typed):
    may_answer = threading.Event()
    client.answers[LOOKUP] = lambda _: may_answer.wait() and {"names": [NAME]}
    assert typed("client.quenc", kind=2) == ""
    client.heard.clear()
    may_answer.set()
    wait_for(lambda: client.told("moorline/refresh"))
    assert typed("client.quenc").startswith(NAME[5:])


@pytest.mark.parametrize(
    "reply",
    [None, 7, {}, {"names": "x"}, {"names": [7]}, {"names": ["qu\nit", "qu();"]}, {"names": [NAME] * 2_001}],
    ids=lambda it: str(it)[:30],
)
def test_a_malformed_list_costs_only_its_names(client, typed, reply):
    client.answers[LOOKUP] = lambda _: reply
    assert not typed("client.qu").startswith((NAME[2:], "\nit"))
    assert "failed" not in client.command("explain")["reason"]


def test_a_secret_in_a_list_is_never_suggested(client, typed):
    token = "ghp_" + "R7dKq2mVt9Lz4XbN8cWy3HsJ5fAe6UoP1iGk"
    client.answers[LOOKUP] = lambda _: {"names": [token, "ghp_length"]}
    assert wait_for(lambda: typed("client.ghp_").startswith("length"))
    assert token[5:9] not in typed("client.ghp_R")


def test_an_editor_that_never_answers_delays_nothing_and_is_asked_only_a_few_times(client, typed):
    may_answer = threading.Event()
    client.answers[LOOKUP] = lambda _: may_answer.wait() and None
    for letter in "abcdefg":
        typed(f"{letter}.", kind=2)
    assert len(client.told(LOOKUP)) == 4
    may_answer.set()


def test_a_moorlineignore_anywhere_keeps_out_what_no_indexed_file_spells(client, typed, pond):
    (pond / "deep").mkdir()
    (pond / "deep/.moorlineignore").write_text("herd.rs\n")
    (pond / "deep/herd.rs").write_text(f"fn {NAME}() {{}}\n")
    (pond / "open.rs").write_text("fn quiet_the_herd() {}\n")
    client.answers[LOOKUP] = lambda _: {"names": [NAME, "quiet_the_herd"]}
    client.command("reindex")
    assert wait_for(lambda: typed("client.qu").startswith("iet_the_herd"))
    assert "zebra" not in typed("client.quenc")


def test_an_editor_that_has_not_offered_is_never_asked(root):
    with Client(root) as client:
        client.edit(uri := (root / "a.rs").as_uri(), f"{ABOVE}client.", "rust")
        client.suggest(uri, 1, 11)
        assert client.told(LOOKUP) == []
