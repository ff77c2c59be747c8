"""Ask each rule in turn for the next edit, and keep the first that the user has neither refused nor just undone."""

from collections.abc import Callable
from pathlib import Path

from moorline_server.analysis.edits import Edit, likeness, line_around
from moorline_server.languages.references import References
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit import lines
from moorline_server.next_edit.imports import ImportRule
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.rename import RenameRule
from moorline_server.next_edit.repeat import RepeatRule
from moorline_server.next_edit.scene import Request, Scene
from moorline_server.next_edit.signature import SignatureRule


class NextEditEngine:
    """The rules for one project, the most certain first. For one thread."""

    def __init__(self, references: References, workspace: Workspace, root: Path) -> None:
        self._references = references
        self._root = root
        renames = RenameRule()
        repeats = RepeatRule(renames)
        imports = ImportRule(workspace)
        self._rules = renames.offers, SignatureRule().offers, repeats.offers, lines.offers, imports.offers

    def next_edit(self, request: Request, check: Callable[[], None] = lambda: None) -> Offer | None:
        """`check` is called often, and may raise to stop the work."""
        if not request.edits:
            return None
        scene = Scene(request, self._root, self._references, check)
        for rule in self._rules:
            passed_over = None  # it waits until the rule has nothing else
            for offer in (offer for offer in rule(scene) if _is_welcome(offer, request)):
                if not any(offer.repeats(refusal.offer) for refusal in request.refusals):
                    return offer
                passed_over = passed_over or offer
            if passed_over:
                return passed_over
        return None


def _is_welcome(offer: Offer, request: Request) -> bool:
    is_refused = any(refusal.forbids(offer) for refusal in request.refusals)
    return not is_refused and not any(_undoes(offer, edit) for edit in request.edits if edit.path == offer.path)


def _undoes(offer: Offer, edit: Edit) -> bool:
    """Whether the offer takes a line back towards what it was before the edit."""
    if edit.rule and offer.rule in (Rule.RENAME, Rule.SIGNATURE):
        return False  # the user has changed the definition back, and what followed it must follow again
    if not offer.old and offer.text.endswith("\n"):
        return any(it.new is None and it.old == offer.text.strip("\n") for it in edit.diff.lines)
    now = line_around(offer.source, offer.start)[1]
    if not offer.text and offer.old == now + "\n":
        return any(it.old is None and it.new == now for it in edit.diff.lines)
    then = line_around(offer.result, offer.start)[1]
    return any(it.old and it.new == now and likeness(it.old, then) > likeness(it.old, now) for it in edit.diff.lines)
