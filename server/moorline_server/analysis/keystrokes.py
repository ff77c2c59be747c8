"""The user's last few keys, their rhythm, and what became of the suggestions among them. It is never stored."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

from moorline_indexer.words import is_word_character
from moorline_server.analysis.edits import shared_ends

# Older keys tell nothing that the habits do not.
_KEYS_KEPT = 12
# An edit this near to the last one goes on from it: an editor lets the user type over its closers without a change.
_NEAR_CHARACTERS = 2
# A habit is a running mean over about this many keys, or this many suggestions.
_HABIT_KEYS = 150
_HABIT_SUGGESTIONS = 15
# Of a tidy typist's keys, about one in eight is a Tab, and of an untidy one's, one in twenty or fewer.
_OFTEN_TABBING = 0.08
# One key types each of these, in an editor that closes them.
PAIRS = ("()", "[]", "{}", "<>", '""', "''", "``")


class Key(Enum):
    """What one change to a buffer was."""

    LETTER = "letter"
    SIGN = "sign"
    SPACE = "space"
    ENTER = "enter"
    DELETION = "deletion"
    WORD = "word"  # several characters at once that were not ours, mostly from the editor's own list
    TAB = "tab"  # a suggestion was taken


@dataclass(frozen=True)
class Habits:
    """How this user has been typing. They start between a tidy typist's and an untidy one's."""

    deleting: float = 0.05  # the share of keys that delete
    choosing: float = 0.02  # the share that take a word from the editor's list
    tabbing: float = 0.09  # the share that take a suggestion
    taking: float = 0.55  # the share of suggestions that are taken

    @property
    def relies_on_suggestions(self) -> bool:
        """Whether so much is saved that work for a few percent more pays."""
        return self.tabbing >= _OFTEN_TABBING


@dataclass(frozen=True)
class Keystrokes:
    """The state after the last change to any buffer. Offsets count characters from the start of that buffer."""

    path: str = ""
    cursor: int = -1  # where the last key left it
    time: float = 0.0  # of the last key, in seconds
    pause: float = 0.0  # before it
    keys: tuple[Key, ...] = ()  # since the cursor came to this line, the latest first
    since_a_move: int = 0  # keys since the cursor was moved by hand
    moves: int = 0  # within this line
    refusals: int = 0  # of suggestions on this line
    since_a_refusal: int = _KEYS_KEPT
    is_following: bool = False  # the last key typed the start of a suggestion, which stays
    ghost: str = ""  # what is left of the suggestion on the screen
    ghost_start: int = -1
    habits: Habits = Habits()

    def after_reply(self, cursor: int, text: str) -> Self:
        return replace(self, ghost=text, ghost_start=cursor)

    def at(self, path: str, cursor: int) -> Self:
        """The state for a request. Where no key left the cursor, only the habits hold."""
        is_there = path == self.path and abs(cursor - self.cursor) <= _NEAR_CHARACTERS
        return self if is_there else type(self)(path, cursor, self.time, habits=self.habits)

    def after_change(self, path: str, before: str, after: str, time: float) -> Self:
        head, tail = shared_ends(before, after)
        removed = len(before) - tail - head
        inserted = after[head : len(after) - tail]
        ghost = self.ghost if path == self.path and head >= self.ghost_start else ""
        start = self.ghost_start
        typed = typed_of(ghost, start, before, after)
        is_taken = len(ghost) > 1 and typed == ghost
        is_followed = bool(typed)
        key = Key.TAB if is_taken or (is_followed and len(typed) > 2) else _key_of(inserted)
        cursor = start + len(ghost) if is_taken else head + (1 if inserted in PAIRS else len(inserted))
        if is_taken and "\n" in after[cursor : len(after) - tail]:
            cursor = len(after) - tail
        goes_on = path == self.path and head - _NEAR_CHARACTERS <= self.cursor <= head + removed + _NEAR_CHARACTERS
        goes_on |= is_taken
        is_on_its_line = path == self.path and "\n" not in before[min(head, self.cursor) : max(head, self.cursor)]
        old = self if is_on_its_line and "\n" not in inserted else type(self)()
        is_refused = bool(self.ghost) and not (is_taken or is_followed)
        left = ghost[len(typed) :] if is_followed else ""
        return type(self)(
            path,
            cursor,
            time,
            time - self.time,
            (key, *old.keys[: _KEYS_KEPT - 1]),
            self.since_a_move + 1 if goes_on else 0,
            old.moves + (old is self and not goes_on),
            old.refusals + (old is self and is_refused),
            0 if is_refused else old.since_a_refusal + 1,
            left != "",
            left,
            start + len(typed),
            self._habits_after(key, is_refused=is_refused) if goes_on else self.habits,
        )

    def _habits_after(self, key: Key, *, is_refused: bool) -> Habits:
        habits = self.habits
        is_settled = key is Key.TAB or is_refused
        return Habits(
            habits.deleting + ((key is Key.DELETION) - habits.deleting) / _HABIT_KEYS,
            habits.choosing + ((key is Key.WORD) - habits.choosing) / _HABIT_KEYS,
            habits.tabbing + ((key is Key.TAB) - habits.tabbing) / _HABIT_KEYS,
            habits.taking + is_settled * ((key is Key.TAB) - habits.taking) / _HABIT_SUGGESTIONS,
        )


def typed_of(ghost: str, start: int, before: str, after: str) -> str:
    """How much of the ghost text at the offset `start` a change to the buffer has typed, by keys or by Tab."""
    if after.startswith(ghost, start) and not before.startswith(ghost, start):
        return ghost
    typed = after[start : start + max(0, len(after) - len(before))]
    if typed in PAIRS and not ghost.startswith(typed):
        typed = typed[0]
    return typed if ghost.startswith(typed) else ""


def _key_of(inserted: str) -> Key:
    if not inserted:
        return Key.DELETION
    if "\n" in inserted:
        return Key.ENTER
    if inserted.isspace():
        return Key.SPACE
    if len(inserted) > 1:
        return Key.WORD if any(map(is_word_character, inserted)) else Key.SIGN
    return Key.LETTER if is_word_character(inserted) else Key.SIGN
