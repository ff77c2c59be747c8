"""Carry a rename through: the user changed a name where it is defined, so offer each reference in turn."""

import keyword
from collections.abc import Iterator
from dataclasses import dataclass, field

from cachetools import LRUCache

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.words import IDENTIFIER, names_in
from moorline_server.analysis.edits import Edit, replaced_words
from moorline_server.analysis.references import Definition, node_at
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.scene import Found, Scene

# A rename is left unfinished once the user has made this many other edits.
_RECENT_EDITS = 8
# An edit of more lines is a paste, a formatter's work or a checkout.
_MAX_CHANGED_LINES = 30


@dataclass(frozen=True)
class Rename:
    """A definition whose name an edit replaced."""

    edit: Edit
    definition: Definition
    new: str
    start: int  # of the new name, in the file after the edit
    found: Found


@dataclass
class RenameRule:
    """References are resolved in the workspace as it was before the edit, when the old name still had a meaning."""

    # By edit and by the old name's offset, which stay the same while the new name is typed.
    _known: LRUCache[tuple[int, int], tuple[Definition | None, Found]] = field(default_factory=lambda: LRUCache(256))

    def offers(self, scene: Scene) -> Iterator[Offer]:
        for rename in self.renames(scene):
            edit, definition = rename.edit, rename.definition
            stands = scene.carry(edit.path, edit.after, rename.start, rename.start + len(rename.new)) is not None
            if stands and not scene.is_dropped((edit.serial, definition)):
                for path in scene.files_in_order(scene.references.paths(scene.buffers_before(edit), definition)):
                    yield from _offers_in(scene, rename, path)

    def renames(self, scene: Scene) -> Iterator[Rename]:
        """The newest first."""
        for edit in scene.own_edits(_RECENT_EDITS):
            for old_start, new_start, new in _replaced_names(edit):
                if (key := (edit.serial, old_start)) not in self._known:
                    scene.check()
                    buffers = scene.buffers_before(edit)
                    self._known[key] = scene.references.definition_at(buffers, edit.path, old_start), {}
                definition, found = self._known[key]
                if definition:
                    yield Rename(edit, definition, new, new_start, found)


def _replaced_names(edit: Edit) -> Iterator[tuple[int, int, str]]:
    """Each name that gave way to another, by its offsets before and after. Names that only moved do not count."""
    for line in edit.diff.lines if len(edit.diff.lines) <= _MAX_CHANGED_LINES else ():
        if line.old and line.new:
            was, now = names_in(line.old), names_in(line.new)
            for word in replaced_words(line.old, line.new):
                are_names = all(IDENTIFIER.fullmatch(it) and not keyword.iskeyword(it) for it in (word.old, word.new))
                if (
                    are_names
                    and now.count(word.old) < was.count(word.old)
                    and was.count(word.new) < now.count(word.new)
                ):
                    yield line.old_start + word.old_start, line.new_start + word.new_start, word.new


def _offers_in(scene: Scene, rename: Rename, path: str) -> Iterator[Offer]:
    edit, old, new = rename.edit, rename.definition.name, rename.new
    text, offsets = scene.references_to(rename.definition, edit, path, rename.found)
    carried = ((offset, scene.carry(path, text, offset, offset + len(old))) for offset in offsets)
    places = [(offset, start) for offset, start in carried if start is not None]
    for offset, start in sorted(places, key=lambda place: scene.place_order(path, place[1])):
        source, line = scene.text_of(path), edit.after.count("\n", 0, rename.start) + 1
        is_shorthand = _is_shorthand(path, text, offset)
        if is_shorthand and not _is_shorthand(path, source, start):
            continue  # it has been spelled out, and what is left is the key
        yield Offer(
            Rule.RENAME, (edit.serial, rename.definition), path, source, start, start + len(old),
            text=f"{old}: {new}" if is_shorthand else new,
            label=f"Rename {old} to {new}",
            reason=f"You renamed {old} to {new} at {edit.path}:{line}, and this refers to it.",
        )  # fmt: skip


def _is_shorthand(path: str, text: str, offset: int) -> bool:
    """In `{ amount }` the name is also a key, which must stay."""
    node = node_at(path, text, offset) if family_of(path) == "js" else None
    return node is not None and node.type == "shorthand_property_identifier"
