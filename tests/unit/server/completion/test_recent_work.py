"""What the user has just written and deleted is context, and so is what has only now become known of a line."""

from concurrent.futures import Future

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.line_state import LineStates
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from moorline_server.session.edit_history import EditHistory
from support.scripted import engine_for, suggest_and_prefetch
from support.workspaces import resolver_of, sync, write

PAY = "#- pay.py\ndef reverse_charge(order, reason_code):\n    return order.card.credit(order.total)\n"


def after(*changes):
    """A snapshot after each (path, before, after)."""
    history = EditHistory()
    for change in changes:
        history.record(*change)
    return Snapshot(edits=history.edits)


def prompt_after_deleting(root, family, old, fixture):
    context = write(root, fixture)
    snapshot = after((context.path, old, context.prefix + context.suffix))
    return engine_for(root, context, "", family).suggest(Request(context, False, snapshot), Stop()).trace.prompt


def test_the_line_as_it_was_is_in_the_prompt(root, family):
    old = "def f(store):\n    store.put(old_key, timeout=30)\n"
    assert "store.put(old_key, timeout=30)" in prompt_after_deleting(
        root, family, old, "#- a.py\ndef f(store):\n    store.put($0, timeout=30)\n"
    )


def test_a_deleted_secret_stays_masked(root, family):
    old = 'def f(store):\n    store.login(password="hT7qLm2Zx9Rb4Kp1")\n'
    prompt = prompt_after_deleting(root, family, old, "#- a.py\ndef f(store):\n    store.login($0)\n")
    assert "login(password=" in prompt
    assert "hT7q" not in prompt


@pytest.mark.parametrize(
    ("before", "deleted"),
    [("a = old\n", ("a = old",)), ("a =\n", None), ("a = \nb = 2\n", None), ("a = \n" + "\n" * 9 + "far = 1\n", None)],
    ids=["here", "only typed", "below the cursor", "far away"],
)
def test_only_text_deleted_at_the_cursor_is_being_replaced(before, deleted):
    now = "a = \n" + "\n" * 9 * ("far" in before)
    deletion = RecentWork.at(CursorContext("a.py", "a = ", now[4:]), after(("a.py", before, now))).deletion
    assert (deletion and deletion.lines) == deleted


def test_a_line_just_written_in_another_file_is_retrieved_and_outranks_its_older_twin(root):
    old, new = "def old(bus):\n    bus.publish_event(KIND_A, 1)\n", "def new(bus):\n    bus.publish_event(KIND_B, 2)\n"
    context = write(root, f"#- a.py\n{old}#- b.py\n{new}#- c.py\ndef f(bus):\n    bus.$0\n")
    for path, text in (("a.py", old), ("b.py", new)):
        lines = LineStates(Retriever(Workspace(resolver_of(root))))
        ranking = lines.at(Request(context, False, after((path, "", text))), Stop()).ranking
        calls = (ranking.lines[it].text for it in ranking.best_first if "publish" in ranking.lines[it].text)
        assert next(calls) in text


def test_a_callee_is_looked_up_without_disturbing_the_state_of_its_line(root):
    context = write(root, f"{PAY}#- a.py\nimport pay\n\n\ndef f(order):\n    p$0\n")
    lines, later = LineStates(Retriever(Workspace(resolver_of(root)))), context.after_typing("ay.reverse_charge(")
    first = lines.at(Request(context, False), Stop())
    assert not any(it.is_wanted for it in first.ranking.snippets)
    again = lines.rank_at(Request(later, False), first.semantics, Stop())
    assert {it.symbol for it in again.snippets if it.is_wanted} == {"reverse_charge"}
    assert lines.at(Request(later, False), Stop()) is first


def test_a_pause_brings_the_callees_definition_into_the_prompt(root, family):
    context = write(root, f"{PAY}#- a.py\nimport pay\nprint(pay)\n\n\ndef f():\n    x$0\n")
    engine, later = engine_for(root, context, "", family), context.after_typing(" = pay.reverse_charge(")
    suggest_and_prefetch(engine, Request(context, False))
    assert "reason_code" not in engine.suggest(Request(later, False), Stop()).trace.prompt
    suggest_and_prefetch(engine, Request(later, False))
    assert "reason_code" in engine.suggest(Request(later, False), Stop()).trace.prompt


def test_chromas_answer_is_taken_in_when_it_comes(root):
    context, answer = write(root, f"{PAY}#- a.py\ndef refund():\n    $0\n"), Future()
    lines = LineStates(Retriever(Workspace(resolver_of(root)), lambda *_: answer))
    assert "pay.py" not in {it.path for it in lines.at(Request(context, False), Stop(), afresh=True).ranking.snippets}
    answer.set_result([(chunk.key, 0.2) for chunk in sync(root).chunks_of("pay.py")])
    assert "pay.py" in {it.path for it in lines.at(Request(context, False), Stop()).ranking.snippets}
