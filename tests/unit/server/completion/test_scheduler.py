"""Writing outlives the request. The model runs a batch only when the test lets it, so nothing depends on the clock."""

import ast
import queue
import threading
from functools import partial

import pytest

from benchmarks.harness.client import wait_for
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.engine import Engine
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.session import scheduler
from support.scripted import scripted, suggest_and_prefetch

LINE = "first + second + third + fourth + fifth"
SHORT = CursorContext("a.py", "x = ", "")
LONG = CursorContext("a.py", "".join(f"v{number} = {number}\n" for number in range(400)) + "x = ", "")


class Session:
    def __init__(self, family, writes=LINE + "\n", *, asks_again=True, **numbers):
        loaded = scripted("x = ", writes, family, **numbers)
        self.model, self._engine, self._scheduler = loaded.model, Engine(loaded, None, "work"), scheduler.Scheduler()
        self._scheduler._editor_asks_again = asks_again
        self.refreshes, self._allowed, self._arrived = [], threading.Semaphore(0), queue.Queue()
        self.model.on_batch = lambda: (self._arrived.put(None), self._allowed.acquire())

    def ask(self, context, explicit=False):
        request = Request(context, explicit)
        work = partial(suggest_and_prefetch, self._engine, request)
        return self._scheduler.submit(request, work, lambda: self.refreshes.append(1))

    def key(self):
        self._scheduler.stop(everything=False)

    def reach_a_batch(self):
        self._arrived.get(timeout=20)

    def run(self, batches):
        """From the start of one batch to the start of a later one."""
        for _ in range(batches):
            self._allowed.release()
            self.reach_a_batch()

    def run_freely(self):
        self.model.on_batch = lambda: None
        self._allowed.release()


@pytest.fixture(autouse=True)
def _an_editor_may_be_slow_to_ask(monkeypatch):
    monkeypatch.setattr(scheduler, "_ASKING_SECONDS", 1_000)


@pytest.fixture
def no_patience(monkeypatch):
    monkeypatch.setattr(scheduler, "_PATIENCE_SECONDS", 0)


@pytest.fixture
def all_patience(monkeypatch):
    monkeypatch.setattr(scheduler, "_PATIENCE_SECONDS", 1_000)


def test_a_request_is_answered_with_what_is_ready_and_the_rest_follows(family, no_patience):
    session = Session(family)
    answer = session.ask(SHORT)
    session.reach_a_batch()
    session.run(2)
    assert (answer.result(0).text, answer.result().is_growing, session.refreshes) == ("first", True, [])
    texts = []
    for _ in range(4):
        session.run(1)
        texts.append(session.ask(SHORT).result(0).text)
    assert texts == ["first", "first + second", "first + second", "first + second + third"]
    assert len(session.refreshes) == 2
    session.run_freely()
    wait_for(lambda: session.ask(SHORT).result(20).text == LINE)


def test_what_is_ready_does_not_wait_for_a_token_that_stalls():
    session = Session("qwen")
    answer = session.ask(SHORT)
    session.reach_a_batch()
    session.run(2)
    assert answer.result(20).text == "first"


@pytest.mark.parametrize(("chance", "is_early"), [(0.9, True), (1.0, False)])
def test_only_a_text_that_the_model_doubts_is_given_early(monkeypatch, all_patience, chance, is_early):
    monkeypatch.setattr(scheduler, "_SHARE_IN_DOUBT", 0)
    session = Session("qwen", {LINE + "\n": chance, "other\n": 1 - chance + 1e-9})
    answer = session.ask(SHORT)
    session.reach_a_batch()
    session.run(3)
    assert answer.done() == is_early


def test_a_quick_model_is_answered_whole(family, all_patience):
    session = Session(family)
    session.run_freely()
    assert (session.ask(SHORT).result(20).text, session.refreshes) == (LINE, [])


@pytest.mark.parametrize(("writes", "suffix"), [("total + 1;", ";"), ("first\nif x:\n    y = 2", "")])
def test_an_editor_that_never_asks_again_gets_the_finished_suggestion(family, no_patience, monkeypatch, writes, suffix):
    monkeypatch.setattr(scheduler, "_BLOCK_SECONDS", 1_000)
    session = Session(family, writes, asks_again=False)
    answer = session.ask(CursorContext("a.py", "x = ", suffix))
    session.reach_a_batch()
    session.run(3)
    assert session.refreshes
    assert not answer.done()
    session.run_freely()
    assert answer.result(20).text == writes


@pytest.mark.parametrize("first", ["first + second", "pair(\n    first,\n    second,\n)"])
def test_an_editor_that_never_asks_again_gets_a_whole_statement_while_a_block_stalls(family, monkeypatch, first):
    monkeypatch.setattr(scheduler, "_BLOCK_SECONDS", 0)
    session = Session(family, f"{first}\ny = {LINE}\n", asks_again=False)
    answer = session.ask(SHORT)
    session.reach_a_batch()
    session.run(len(session.model.tokenizer.encode(f" {first}\ny = first")))
    assert (answer.result(20).text, answer.result().is_growing) == (first, True)


@pytest.mark.parametrize("asks_again", [True, False])
def test_an_editor_that_asks_again_when_told_to_is_answered_early(no_patience, asks_again):
    session = Session("qwen", asks_again=False)
    session.ask(SHORT)
    session.reach_a_batch()
    session.run(2)
    assert session.refreshes
    if asks_again:
        assert session.ask(SHORT).result(0).text == "first"
    answer = session.ask(CursorContext("a.py", "x = first + second + ", ""))
    session.run(3)
    assert answer.done() == asks_again


@pytest.mark.parametrize("suffix", ["", ";", ")"])
def test_a_growing_text_is_always_a_whole_piece_of_code(family, suffix):
    typed = "x = " + "(" * (suffix == ")")
    engine = Engine(scripted(typed, "order.total + rate(cart, 2) and not paid or due\n", family), None, "work")
    seen = []
    engine.suggest(Request(CursorContext("a.py", typed, suffix), False), Stop(), seen.append)
    for text in filter(None, (it.text for it in seen)):
        ast.parse(text)
    assert len({it.text for it in seen}) > 3


def test_keys_that_agree_throw_no_token_away(family, all_patience):
    undisturbed, session = Session(family), Session(family)
    undisturbed.model.on_batch = lambda: None
    undisturbed._engine.suggest(Request(SHORT, False), scheduler.Interrupts().key)
    session.ask(SHORT)
    session.reach_a_batch()
    for typed in range(1, 6):
        session.key()
        session.ask(SHORT.after_typing(LINE[:typed]))
        session.run(1)
    session.run(len(undisturbed.model.batches) - 6)
    session.model.on_batch = threading.Event().wait  # nothing but the batch that is under way may run
    session._allowed.release()
    assert wait_for(lambda: session.model.batches == undisturbed.model.batches)


def test_a_key_that_disagrees_rewinds(family, all_patience):
    session = Session(family, {LINE + "\n": 0.9, "first - other\n": 0.1})
    session.run_freely()
    assert session.ask(SHORT).result(20).text == LINE
    assert session.ask(SHORT.after_typing("first -")).result(20).text == " other"


def test_no_refresh_is_sent_once_a_key_has_come_but_writing_goes_on(family, no_patience):
    session = Session(family)
    session.ask(SHORT)
    session.reach_a_batch()
    session.run(2)
    session.key()
    session.run(5)
    assert session.refreshes == []
    answer = session.ask(SHORT.after_typing("f"))
    session.run(1)
    assert answer.result(0).text.startswith("irst + second + third")


def test_a_key_in_the_middle_of_a_prefill_loses_none_of_it(family, all_patience):
    session = Session(family, speed=1_500)
    first = session.ask(LONG)
    session.reach_a_batch()
    session.run(1)
    session.key()
    second = session.ask(LONG.after_typing("f"))
    session.run(1)
    assert session.model.batches == [128, 128]
    session.run_freely()
    trace = second.result(20).trace
    assert isinstance(first.exception(), StoppedError)
    assert (second.result().text, trace.tokens_read) == (LINE[1:], trace.prompt_tokens - 256)


def test_a_jump_stops_the_batch_that_is_under_way(family, all_patience):
    session = Session(family, speed=1_500)
    session.ask(LONG)
    session.reach_a_batch()
    answer = session.ask(CursorContext("b.py", "x = ", ""))
    session.run(1)
    assert session.model.batches == []
    session.run_freely()
    assert answer.result(20).text == LINE


def test_idle_work_gives_way_to_a_request_and_never_holds_one_up():
    session, stops, begun = Session("qwen"), [], threading.Event()
    session.run_freely()
    session._scheduler.fill_idle_time(lambda stop: (stops.append(stop), begun.set(), stop.wait(60)))
    assert begun.wait(20)
    session._scheduler.fill_idle_time(stops.append)
    assert session.ask(SHORT, explicit=True).result(20).text == LINE
    assert [it.is_set for it in stops] == [True]


def test_the_thread_outlives_a_failure():
    def fail(_interrupts, _publish):
        raise OSError("no memory")

    session = Session("qwen")
    session.run_freely()
    assert isinstance(session._scheduler.submit(Request(LONG, False), fail, print).exception(20), OSError)
    assert session.ask(SHORT, explicit=True).result(20).text == LINE


@pytest.mark.parametrize(("seconds", "goes_on"), [(1_000, True), (0, False)])
def test_decoding_ends_soon_after_a_key_that_no_request_follows(family, monkeypatch, seconds, goes_on):
    monkeypatch.setattr(scheduler, "_ASKING_SECONDS", seconds)
    session = Session(family)
    session.ask(SHORT)
    session.reach_a_batch()
    session.key()
    session.run_freely()
    wait_for(lambda: session._scheduler._running is None)
    assert (len(session.model.batches) > 1) == goes_on
