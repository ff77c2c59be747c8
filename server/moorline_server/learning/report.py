"""What has been learned of each model and what that gained, as JSON values and in plain words."""

from typing import Any

from moorline_server.learning import store
from moorline_server.learning.feedback import is_in_use
from moorline_server.learning.store import TuningRecord, TypingRecord

TITLE = "Learned"


def learned() -> list[dict[str, Any]]:
    """A row for each model."""
    rows = []
    for identity in store.identities():
        tuning = store.read(TuningRecord, identity)
        typing = store.read(TypingRecord, identity)
        if known := tuning or typing:
            sentences = [words_for_tuning(tuning) if tuning else "", _words_for_typing(typing) if typing else ""]
            rows.append(
                {
                    "model": known.model,
                    "tuning": figures_of(tuning) if tuning else None,
                    "typing": {"lines": typing.lines, "gain_pct": _gain_pct(typing)} if typing else None,
                    "summary": " ".join(filter(None, sentences)),
                }
            )
    return rows


def figures_of(tuning: TuningRecord) -> dict[str, Any]:
    return tuning.model_dump(exclude={"model", "network"})


def words_for_tuning(tuning: TuningRecord) -> str:
    lines = f"{tuning.lines:,} lines of your code"
    if not tuning.right_alone_pct and not tuning.right_pct:
        return f"The model was sure of nearly all in {lines}, so there was nothing to tune."
    figure = f"On {tuning.held_out_lines:,} other lines, its first choice is right {tuning.right_pct:.1f}% of the time"
    alone = f"{tuning.right_alone_pct:.1f}% for the model alone"
    starting = f"{tuning.right_starting_pct:.1f}% with the starting weights"
    if tuning.weights == "tuned":
        return f"Moorline is tuned on {lines}. {figure}, against {starting} and {alone}."
    if tuning.weights == "none":
        return f"The model does best alone, even after tuning on {lines}. {figure}, against {starting}."
    return f"Tuning on {lines} gained nothing clear, so the starting weights stay. {figure}, against {alone}."


def _words_for_typing(typing: TypingRecord) -> str:
    lines = f"{typing.lines:,} line{'s' * (typing.lines != 1)} that you typed"
    if not is_in_use(typing):
        return f"Nothing in the {lines} calls for showing more or less, so far."
    return f"From {lines}, it has learned when to show a suggestion, and errs {_gain_pct(typing):g}% less about it."


def _gain_pct(typing: TypingRecord) -> float:
    return round(100 * (1 - typing.loss / typing.starting_loss), 1) if is_in_use(typing) else 0.0
