"""Ask each rule in turn for the next edit, and keep the first that the user has neither refused nor just undone."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from moorline_server.analysis.edits import Edit, likeness, line_around, touches_secret
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.context import EditorState, RuleContext, new_lookups
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.patterns.history import PatternHistory
from moorline_server.next_edit.rules import imports, rename, repeat, repeat_line, signature

_Rule = Callable[[RuleContext], Iterator[Offer]]


class NextEditEngine:
    """The rules for one project, the most certain first. For one thread."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        self._workspace = workspace
        self._root = root
        self._lookups = new_lookups()
        repeats = partial(repeat.offers, PatternHistory())
        self._rules: Sequence[_Rule] = rename.offers, signature.offers, repeats, repeat_line.offers, imports.offers

    def next_edit(self, state: EditorState, check: Callable[[], None]) -> Offer | None:
        """`check` is called often, and may raise to stop the work."""
        context = RuleContext(state, self._workspace, self._root, self._lookups, check)
        for rule in self._rules if state.edits else ():
            passed_over = None  # it waits until the rule has nothing else
            for offer in (it for it in rule(context) if _is_welcome(it, state) and not _touches_secret(it)):
                if not any(offer.repeats(refusal.offer) for refusal in state.refusals):
                    return offer
                passed_over = passed_over or offer
            if passed_over:
                return passed_over
        return None


def _is_welcome(offer: Offer, state: EditorState) -> bool:
    is_refused = any(refusal.forbids(offer) for refusal in state.refusals)
    return not is_refused and not any(_undoes(offer, edit) for edit in state.edits if edit.path == offer.path)


def _touches_secret(offer: Offer) -> bool:
    """In what it replaces, or in what it writes."""
    sides = (offer.source, offer.end), (offer.result, offer.start + len(offer.text))
    return any(touches_secret(offer.path, text, offer.start, end) for text, end in sides)


def _undoes(offer: Offer, edit: Edit) -> bool:
    """Whether the offer takes a line back towards what it was before the edit."""
    if edit.rule and offer.rule in (Rule.RENAME, Rule.SIGNATURE):
        return False  # the user has changed the definition back, and what followed it must follow again
    if not offer.old and offer.text.endswith("\n"):
        return any(it.new is None and it.old == offer.text.strip("\n") for it in edit.diff.lines)
    if not offer.text and offer.old == offer.line + "\n":
        return any(it.old is None and it.new == offer.line for it in edit.diff.lines)
    earlier = (it.old for it in edit.diff.lines if it.old and it.new == offer.line)
    return any(likeness(it, line_around(offer.result, offer.start)[1]) > likeness(it, offer.line) for it in earlier)
