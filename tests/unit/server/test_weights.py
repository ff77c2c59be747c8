"""Each shipped file of weights names exactly the features that today's code computes. If not, run `python -m training`."""

import json
from pathlib import Path

import pytest

import moorline_server
from moorline_server.answers.facts import FactFeatures
from moorline_server.answers.places import PlaceFeatures
from moorline_server.answers.sufficiency import SufficiencyFeatures
from moorline_server.completion.retrieval.features import FEATURES as LINE_FEATURES
from moorline_server.completion.scoring.features import FEATURES as TOKEN_FEATURES
from moorline_server.next_edit.patterns.features import RepeatFeatures

PACKAGE = Path(moorline_server.__file__).parent
FEATURES = {
    "facts": FactFeatures._fields,
    "places": PlaceFeatures._fields,
    "sufficiency": SufficiencyFeatures._fields,
    "repeat": RepeatFeatures(**dict.fromkeys(RepeatFeatures.__annotations__, 1)).values,
    "lines": (*LINE_FEATURES, "bias"),
    "tokens": (*TOKEN_FEATURES, "bias"),
}


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("*/weights/*.json")), ids=lambda it: it.stem)
def test_a_weights_file_is_in_step_with_its_features(path):
    stored = json.loads(path.read_bytes())
    named = set(stored.get("weights") or stored["hidden"])
    if path.stem.endswith("-asked"):  # these leave out the features of recent edits
        assert named <= set(FEATURES[path.stem.removesuffix("-asked")])
    else:
        assert named == set(FEATURES[path.stem])
    assert stored["fitted_on"]["packages"]


def test_every_set_of_features_has_its_file():
    assert {path.stem for path in PACKAGE.glob("*/weights/*.json")} >= FEATURES.keys()
