"""Carry a rename through: the user changed a name where it is defined, so offer each reference in turn."""

import keyword
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from moorline_indexer.documents.kinds import family_of
from moorline_indexer.words import IDENTIFIER, names_in, split_name
from moorline_server.analysis.edits import ChangedLine, Edit, Replacement, diff_of, line_around, replaced_words
from moorline_server.languages.references import Definition, Reach, node_at
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.scene import MAX_CHANGED_LINES, Found, Scene

# A rename is left unfinished once the user has made this many other edits.
_RECENT_EDITS = 8


@dataclass(frozen=True)
class Rename:
    """A definition whose name an edit replaced."""

    edit: Edit
    definition: Definition
    new: str
    text: str  # of the file, once it had the new name
    start: int  # of the new name there
    found: Found


@dataclass
class RenameRule:
    """References are resolved in the workspace as it was before the edit, when the old name still had a meaning."""

    # By edit and by the old name's offset, which stay the same while the new name is typed.
    _known: LRUCache[tuple[int, int], tuple[Definition | None, Found]] = field(default_factory=lambda: LRUCache(256))

    def offers(self, scene: Scene) -> Iterator[Offer]:
        renames: list[Rename] = []  # the newest first
        for made in (it for edit in scene.own_edits(_RECENT_EDITS) for it in self.renames_in(scene, edit)):
            renames.append(rename := _as_corrected(made, renames))
            edit = rename.edit
            definition = rename.definition
            stands = scene.carry(edit.path, rename.text, rename.start, rename.start + len(rename.new)) is not None
            stands = stands and rename.new != definition.name and not _imports_something_else(rename)
            if stands and not _is_taken_back(scene, rename) and not scene.is_dropped((edit.serial, definition)):
                for path in scene.files_in_order(scene.references.paths(scene.buffers_before(edit), definition)):
                    yield from _offers_in(scene, rename, path)

    def renames_in(self, scene: Scene, edit: Edit) -> Iterator[Rename]:
        for old_start, new_start, new in _replaced_names(edit):
            if (key := (edit.serial, old_start)) not in self._known:
                scene.check()
                buffers = scene.buffers_before(edit)
                self._known[key] = scene.references.definition_at(buffers, edit.path, old_start), {}
            definition, found = self._known[key]
            if definition:
                yield Rename(edit, definition, new, edit.after, new_start, found)


def _as_corrected(rename: Rename, later: list[Rename]) -> Rename:
    """If the user has renamed the same definition again, what still has the first name gets the last."""
    for other in reversed(later):
        if (other.edit.path, other.definition.name) == (rename.edit.path, rename.new):
            start = diff_of(rename.text, other.edit.before).carry(rename.start, rename.start + len(rename.new))
            if any(start == old_start for old_start, _, _ in _replaced_names(other.edit)):
                return replace(rename, new=other.new, text=other.text, start=other.start)
    return rename


def _replaced_names(edit: Edit) -> Iterator[tuple[int, int, str]]:
    """Each name that gave way to another, by its offsets before and after."""
    for line in edit.diff.lines if len(edit.diff.lines) <= MAX_CHANGED_LINES else ():
        for word in replaced_words(line.old, line.new) if line.old and line.new else ():
            if _is_rename(word, line.old or "", line.new or ""):
                yield line.old_start + word.old_start, line.new_start + word.new_start, word.new


def _is_rename(word: Replacement, old_line: str, new_line: str) -> bool:
    """Names that only moved do not count. Nor does an unrelated name, on a line that now says something else."""
    if not all(IDENTIFIER.fullmatch(it) and not keyword.iskeyword(it) for it in (word.old, word.new)):
        return False
    was = names_in(old_line)
    now = names_in(new_line)
    is_moved = now.count(word.old) >= was.count(word.old) or was.count(word.new) >= now.count(word.new)
    is_related = _share_a_word(word.old, word.new)
    return not is_moved and (is_related or "(" in old_line[: word.old_start] or set(was) - set(now) <= {word.old})


def _share_a_word(name: str, other: str) -> bool:
    return not set(split_name(name)).isdisjoint(split_name(other))


def _imports_something_else(rename: Rename) -> bool:
    """Importing `Union` in place of `cast`, which still exists, renames nothing. A new alias does."""
    old = rename.definition
    is_alias = rename.text.endswith(" as ", 0, rename.start)
    return old.reach is Reach.IMPORT and bool(old.targets) and not is_alias and not _share_a_word(old.name, rename.new)


def _is_taken_back(scene: Scene, rename: Rename) -> bool:
    """Whether the user has written the old name again in that file, and so still has a meaning for it."""
    lines = _lines_edited_since(scene, rename, rename.edit.path)
    return any(_times(rename.definition.name, line.new) > _times(rename.definition.name, line.old) for line in lines)


def _offers_in(scene: Scene, rename: Rename, path: str) -> Iterator[Offer]:
    edit = rename.edit
    old = rename.definition.name
    new = rename.new
    text, offsets = scene.references_to(rename.definition, edit, path, rename.found)
    carried = ((offset, scene.carry(path, text, offset, offset + len(old))) for offset in offsets)
    places = [(offset, start) for offset, start in carried if start is not None]
    rewritten = {it.new for it in _lines_edited_since(scene, rename, path) if not _times(new, it.new)}
    line = rename.text.count("\n", 0, rename.start) + 1
    for offset, start in sorted(places, key=lambda place: scene.place_order(path, place[1])):
        source = scene.text_of(path)
        is_shorthand = _is_shorthand(path, text, offset)
        if is_shorthand and not _is_shorthand(path, source, start):
            continue  # it has been spelled out, and what is left is the key
        if line_around(source, start)[1] in rewritten:
            continue  # the user has been there since, and made something else of it
        yield Offer(
            Rule.RENAME, (edit.serial, rename.definition), path, source, start, start + len(old),
            text=f"{old}: {new}" if is_shorthand else new,
            label=f"Rename {old} to {new}",
            reason=f"You renamed {old} to {new} at {edit.path}:{line}, and this refers to it.",
        )  # fmt: skip


def _lines_edited_since(scene: Scene, rename: Rename, path: str) -> Iterator[ChangedLine]:
    for edit in scene.own_edits(_RECENT_EDITS):
        yield from edit.diff.lines if edit.path == path and edit.serial > rename.edit.serial else ()


def _times(name: str, line: str | None) -> int:
    return names_in(line or "").count(name)


def _is_shorthand(path: str, text: str, offset: int) -> bool:
    """In `{ amount }` the name is also a key, which must stay."""
    node = node_at(path, text, offset) if family_of(path) == "js" else None
    return node is not None and node.type == "shorthand_property_identifier"
