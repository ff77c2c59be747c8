"""A cache never changes an answer."""

import gc

import pytest
from cachetools import LRUCache

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.completion.line_state import LineState
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from support.scripted import engine_for
from support.workspaces import write

MAIL = "class Outbox:\n    def send_message(self, to): ...\n    def send_invoice(self, to): ...\n"
APP = f"#- mail.py\n{MAIL}#- a.py\nfrom mail import Outbox\n\n\ndef f(box: Outbox, recipient):\n    sent = $0\n"
WRITES = {
    "box.send_message(recipient)\n": 0.5,
    "box.send_invoice(recipe)\n": 0.2,
    "box.send_mail(recipient)\n": 0.2,
    "bool(recipient)\n": 0.1,
}


def ask(engine, context, buffers=None, *, explicit=False):
    return engine.suggest(Request(context, explicit, Snapshot(buffers or {})), Stop())


def after_each_key(context, keys):
    """`<` is Backspace, and the editor closes brackets."""
    for key in keys:
        if key == "<":
            context = CursorContext(context.path, context.prefix[:-1], context.suffix)
        else:
            context = CursorContext(context.path, context.prefix + key, ")" * (key == "(") + context.suffix)
        yield context


@pytest.fixture
def empty_the_caches(monkeypatch):
    """Empties every cache in the process. A line's state is none: it is what retrieval found at the line's first key."""
    caches = [it for it in gc.get_objects() if type(it) is LRUCache]
    make = LRUCache.__init__
    monkeypatch.setattr(LRUCache, "__init__", lambda it, *args, **named: caches.append(it) or make(it, *args, **named))

    def empty():
        for cache in caches:
            if not any(isinstance(value, LineState) for value in cache.values()):
                cache.clear()

    return empty


@pytest.mark.parametrize("keys", ["box.send_i<m<invoice(rec", "bool(recipx<ient"])
def test_the_same_keys_get_the_same_suggestions_with_caches_and_without(root, family, keys, empty_the_caches):
    context = write(root, APP)
    answers = {}
    batches = {}
    for has_caches in (True, False):
        engine = engine_for(root, context, WRITES, family, weights=starting_weights())
        answers[has_caches] = []
        for place in (context, *after_each_key(context, keys)):
            if not has_caches:
                empty_the_caches()
            found = ask(engine, place)
            answers[has_caches].append((found.choices, found.trace.written, found.trace.confidence))
        batches[has_caches] = len(engine.loaded.model.batches)
    assert answers[True] == answers[False]
    assert any(choices for choices, *_ in answers[True])
    assert batches[True] < batches[False]


@pytest.mark.parametrize("first", ["", "    "])
def test_the_same_text_at_two_indentations_has_its_own_scope(root, family, first):
    above = "def f(recipient):\n    print(1)\n"
    engine = engine_for(root, write(root, f"#- a.py\n{above}x = $0\n"), "", family)
    texts = {}
    for indent in (first, "    ".removeprefix(first)):
        engine.loaded.model.rescript(f"{indent}x = ", "recipient.name\n")
        texts[indent] = ask(engine, CursorContext("a.py", f"{above}{indent}x = ", "\n")).text
    assert texts == {"": "", "    ": "recipient.name"}


@pytest.mark.parametrize("typed", ["", "box", "box.send_me"])
def test_shown_text_is_checked_again_once_its_name_is_deleted_elsewhere(root, family, typed):
    context = write(root, APP)
    engine = engine_for(root, context, "box.send_message(recipient)\n", family)
    assert ask(engine, context).text == "box.send_message(recipient)"
    later = context.after_typing(typed)
    assert "ssage" in ask(engine, later).text
    assert "ssage" not in ask(engine, later, {"mail.py": MAIL.replace("send_message", "post")}).text
