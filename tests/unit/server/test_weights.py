"""Each shipped file of weights names exactly the features that today's code computes. If not, run `python -m training`."""

import json
import math
from pathlib import Path

import pytest

import moorline_server
from moorline_server.analysis.edits import Edit
from moorline_server.answers.candidates import pools_for
from moorline_server.answers.facts import facts_in
from moorline_server.answers.places import places_in
from moorline_server.answers.question import Question
from moorline_server.answers.sufficiency import sufficiency_features
from moorline_server.completion.retrieval.features import FEATURES as LINE_FEATURES
from moorline_server.completion.scoring.features import FEATURES as TOKEN_FEATURES
from moorline_server.completion.scoring.gate_features import FEATURES as GATE_FEATURES
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.context import EditorState, RuleContext, new_lookups
from moorline_server.next_edit.patterns.history import PatternHistory
from moorline_server.next_edit.rules.repeat import likely_candidates
from support.asking import DAYS, by_words
from support.workspaces import SHOP, resolver_of, write

PACKAGE = Path(moorline_server.__file__).parent


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    """By the name of their file: those of one question, and of one change that could be repeated."""
    root = tmp_path_factory.mktemp("shop").resolve()
    write(root, SHOP)
    resolver = resolver_of(root)
    search, compare = by_words(resolver)
    [pool] = pools_for([Question.of(DAYS, resolver.sources.catalog)], search, resolver.sources, compare)
    edit = Edit(1, "a.py", "wait(10)\nwait(10)\n", "wait(20)\nwait(10)\n")
    state = EditorState(edit.path, 0, {edit.path: edit.after}, (edit,))
    context = RuleContext(state, Workspace(resolver), root, new_lookups())
    return {
        "facts": facts_in(pool)[0].features,
        "places": next(places_in(pool))[1],
        "sufficiency": sufficiency_features(pool),
        "repeat": next(likely_candidates(PatternHistory(), context, -math.inf)).features,
        "gate": (*GATE_FEATURES, "bias"),
        "lines": (*LINE_FEATURES, "bias"),
        "tokens": (*TOKEN_FEATURES, "bias"),
    }


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("*/weights/*.json")), ids=lambda it: it.stem)
def test_a_weights_file_is_in_step_with_its_features(path, features):
    stored = json.loads(path.read_bytes())
    assert set(stored.get("weights") or stored["hidden"]) == set(features[path.stem])
    assert stored["fitted_on"]["packages"]


def test_every_set_of_features_has_its_file(features):
    assert {path.stem for path in PACKAGE.glob("*/weights/*.json")} >= features.keys()
