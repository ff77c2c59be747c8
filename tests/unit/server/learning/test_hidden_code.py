"""Examples come from code that nothing can look up, in idle time, and only numbers are kept of them."""

import gzip
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from moorline_indexer.keeper.protocol import Progress
from moorline_indexer.store.hiding import HidingCatalog
from moorline_server.analysis.semantics import Verdict
from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.learning import store, tuning
from moorline_server.learning.hidden_code import HiddenCode
from moorline_server.learning.report import learned
from moorline_server.learning.teacher_forcing import Teacher
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.session import learner
from moorline_server.session.learner import Learner
from moorline_server.session.project import Project
from moorline_server.settings import Settings
from support.scripted import scripted
from support.workspaces import sync, write

FILES = '''
    #- a.py
    def greet(user, box):
        """Say hello to them, in so many words."""
        # A comment of some length.
        box.quilt_stitch(user.email)
        box.quilt_stitch(user.phone)
    #- b.py
    def other(user):
        return user.email
'''
MANY = "#- a.py\n" + "".join(
    f"def f{n}(cart):\n    total = cart.price{n}\n    print(total)\n    return total\n" for n in range(8)
)


def hidden_code(root, files):
    write(root, files)
    sync(root).close()
    return closing(HiddenCode(Settings().index_spec(root).catalog_path, root, None))


def test_the_catalog_tells_nothing_of_hidden_lines(root):
    write(root, FILES)
    sync(root).close()
    catalog = HidingCatalog(Settings().index_spec(root).catalog_path)
    assert (catalog.chunks_spelling("quilt_stitch"), catalog.spells_prefix("quil")) == (1, True)
    catalog.hide("a.py", 4, 5)
    assert (catalog.chunks_spelling("quilt_stitch"), catalog.spells_prefix("quil")) == (0, False)
    assert (catalog.chunks_spelling("email"), catalog.spells_prefix("ema")) == (1, True)
    assert [it.path for it in (*catalog.chunks_naming(["email"], 9), *catalog.chunks_with_run(["email"], 9))] == [
        "b.py"
    ] * 2


def test_hidden_text_is_not_retrieved_and_holds_no_prose(root):
    with hidden_code(root, FILES) as code:
        (function,) = code.functions(9)
        for sample in (code.hide(function) for _ in range(6)):
            request = sample.request_after("")
            line = code.lines.at(request, Stop())
            assert (request.context.line_prefix + sample.text).lstrip().startswith("box.quilt_stitch(user.")
            assert "phone" not in request.context.prefix + request.context.suffix
            assert not [it for it in line.ranking.lines if "phone" in it.text]
            assert line.semantics.verify("    user.", "phone", ")") is Verdict.UNVERIFIED


def test_a_model_that_is_sure_and_right_gives_nothing_to_learn(root, family):
    with hidden_code(root, MANY) as code:
        sample = code.hide(code.functions(1)[0])
        loaded = scripted(sample.request_after("").context.line_prefix, sample.text, family)
        guesses = list(Teacher(loaded, 128, starting_weights()).guesses(sample, code.lines, Stop()))
    assert sum(it.characters for it in guesses) >= len("total")
    assert [it for it in guesses if it.examples or it.probability < 0.99] == []


@pytest.fixture
def guessing():
    """A model that finds every token equally likely."""
    loaded = replace(scripted("", "", "smollm2"), identity="abc")
    loaded.model._logits = lambda _: np.zeros(len(loaded.model.tokenizer.pieces), np.float32)
    return loaded


@pytest.fixture
def project(root, monkeypatch):
    monkeypatch.setattr(tuning, "LEAST", 5)
    monkeypatch.setattr(learner, "LEAST", 5)
    write(root, MANY)
    sync(root).close()
    with Project(root, Settings()) as opened:
        opened.progress = Progress(has_symbols=True, has_vectors=True)
        yield opened


def test_a_window_tunes_once_in_steps_that_a_key_stops(project, guessing):
    window = Learner(guessing)
    (key := Stop()).set()
    with pytest.raises(StoppedError):
        window.tune_a_little(project, key)
    steps = 0
    while window.wants_to_tune(project):
        window.tune_a_little(project, Stop())
        steps += 1
    assert steps == 9
    assert not Learner(guessing).wants_to_tune(project)
    assert learned()[0]["tuning"]["held_out_lines"] >= 2
    assert b"cart" not in b"".join(gzip.decompress(it.read_bytes()) for it in store.folder().glob("*.gz"))


def test_of_two_windows_only_one_tunes(project, guessing):
    first, second = Learner(guessing), Learner(guessing)
    first.tune_a_little(project, Stop())
    batches = len(guessing.model.batches)
    second.tune_a_little(project, Stop())
    assert len(guessing.model.batches) == batches > 0
    first.stop_tuning()
    second.tune_a_little(project, Stop())
    second.stop_tuning()
    assert len(guessing.model.batches) > batches


def test_a_small_workspace_is_given_up_and_a_servers_model_is_sent_nothing(root, guessing):
    write(root, FILES)
    sync(root).close()
    with Project(root, Settings()) as small:
        small.progress = Progress(has_symbols=True, has_vectors=True)
        window = Learner(guessing)
        assert window.wants_to_tune(small)
        window.tune_a_little(small, Stop())
        assert (window.wants_to_tune(small), guessing.model.batches, learned()) == (False, [], [])
        guessing.model.is_remote = True
        assert not Learner(guessing).wants_to_tune(small)
