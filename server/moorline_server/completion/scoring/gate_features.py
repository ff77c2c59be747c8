"""The features from which the gate forecasts whether the user will keep a text. None of them names a language.

The scales only bring each near the range 0 to 1. A change to any calls for `python -m training --only gate`.
"""

import math
import re

from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.keystrokes import Key, Keystrokes
from moorline_server.analysis.slots import cut_last_name
from moorline_server.completion.suggestion import Forecast
from moorline_server.languages.words import DECLARING

_LAST_SIGNS = {
    "after space": " \t", "after dot": ".", "after opener": "([{<", "after comma": ",", "after closer": ")]}>",
    "after quote": "\"'`", "after operator": "=+-*/&|!:",
}  # fmt: skip
OF_THE_REQUEST = (
    *(f"{key.value} key" for key in Key), "no key", "deletions", "keys on the line", "has just moved", "moves",
    "refusals", "has just refused", "follows a suggestion", "tabs", "pause", "deleting", "choosing", "taking",
    *_LAST_SIGNS, "line is blank", "one letter", "two letters", "more letters", "names a new thing", "in string",
    "in brackets", "column", "closers follow", "code follows", "word follows",
)  # fmt: skip
OF_THE_TEXT = (
    "confidence", "surprise", "length", "words", "ends line", "has later lines", "only ends the word", "ends in a word",
    "replaces",
)  # fmt: skip
FEATURES = (*OF_THE_REQUEST, *OF_THE_TEXT)
# The gate was fitted on no surer text and no longer one, so it treats those like these.
_MOST_CONFIDENCE = 0.99
_LONG_TEXT = 60
# Up to the first, a pause is the ordinary time between two keys. From the second on, the user has stopped to think.
_BRISK_SECONDS = 0.3
_THINKING_SECONDS = 1.0
# A deletion counts this much less with each key since.
_FADING = 0.75
_WORD = re.compile(r"\w+")
_INDENTATION = re.compile(r"\n[ \t]+")


def describe_request(context: CursorContext, keystrokes: Keystrokes) -> dict[str, float]:
    """`OF_THE_REQUEST`: the last keys and their rhythm, what became of the last suggestions, and the kind of place."""
    keys = keystrokes.keys
    habits = keystrokes.habits
    typed = context.line_prefix
    before, name = cut_last_name(typed)
    rest = context.line_suffix
    pause = (keystrokes.pause - _BRISK_SECONDS) / (_THINKING_SECONDS - _BRISK_SECONDS)
    return {
        **{f"{key.value} key": keys[:1] == (key,) for key in Key},
        "no key": not keys,
        "deletions": sum(_FADING**age for age, key in enumerate(keys) if key is Key.DELETION) / 2,
        "keys on the line": len(keys) / 12,
        "has just moved": 1 / (1 + keystrokes.since_a_move),
        "moves": min(1, keystrokes.moves / 2),
        "refusals": min(1, keystrokes.refusals / 3),
        "has just refused": _FADING ** (2 * keystrokes.since_a_refusal),
        "follows a suggestion": keystrokes.is_following,
        "tabs": min(1, keys.count(Key.TAB) / 2),
        "pause": min(1, max(0, pause)) if keys else 0,
        "deleting": min(1.5, 7 * habits.deleting),
        "choosing": min(1.5, 20 * habits.choosing),
        "taking": habits.taking,
        **{feature: typed.endswith(tuple(signs)) for feature, signs in _LAST_SIGNS.items()},
        "line is blank": not typed.strip(),
        "one letter": len(name) == 1,
        "two letters": len(name) == 2,
        "more letters": min(1, max(0, len(name) - 2) / 4),
        "names a new thing": before.endswith(" ") and cut_last_name(before[:-1])[1] in DECLARING,
        "in string": bool(context.lexed.inside),
        "in brackets": bool(context.lexed.brackets),
        "column": min(1, len(typed.strip()) / 60),
        "closers follow": bool(rest.strip()) and context.only_closers_follow,
        "code follows": not context.only_closers_follow,
        "word follows": bool(_WORD.match(rest)),
    }


def describe_text(forecast: Forecast) -> dict[str, float]:
    """`OF_THE_TEXT`."""
    text = forecast.text
    return {
        "confidence": log_odds(forecast.confidence) / 3,
        "surprise": min(1.5, -math.log(forecast.expectedness) / 6),
        "length": math.log1p(min(_LONG_TEXT, keys_in(text))) / 3,
        "words": min(1, len(_WORD.findall(text)) / 5),
        "ends line": forecast.ends_line,
        "has later lines": "\n" in text,
        "only ends the word": bool(_WORD.fullmatch(text)),
        "ends in a word": bool(_WORD.match(text[-1:])),
        "replaces": bool(forecast.replaces),
    }


def log_odds(confidence: float) -> float:
    bounded = min(_MOST_CONFIDENCE, max(1 - _MOST_CONFIDENCE, confidence))
    return math.log(bounded / (1 - bounded))


def keys_in(text: str) -> int:
    """What typing it takes, in an editor that indents."""
    return len(_INDENTATION.sub("\n", text).strip())
