"""Carry a rename through: the user changed a name where it is defined, so offer each reference in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from moorline_indexer.words import IDENTIFIER, names_in, split_name
from moorline_server.analysis.edits import ChangedLine, Edit, Replacement, diff_of, line_around, replaced_words
from moorline_server.languages.interface import Definition, Reach
from moorline_server.languages.registry import support_of_file
from moorline_server.languages.words import BEFORE_AN_ALIAS, KEYWORDS
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule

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


def offers(context: RuleContext) -> Iterator[Offer]:
    """References are resolved in the workspace as it was before the edit, when the old name still had a meaning."""
    renames: list[Rename] = []  # the newest first
    for made in (it for edit in context.own_edits(_RECENT_EDITS) for it in renames_in(context, edit)):
        renames.append(rename := _as_corrected(made, renames))
        edit = rename.edit
        definition = rename.definition
        stands = context.carry(edit.path, rename.text, rename.start, rename.start + len(rename.new)) is not None
        stands = stands and rename.new != definition.name and not _imports_something_else(rename)
        if stands and not _is_taken_back(context, rename) and not context.is_dropped((edit.serial, definition)):
            for path, text, offsets in context.references_before(edit, definition):
                yield from _offers_in(context, rename, path, text, offsets)


def renames_in(context: RuleContext, edit: Edit) -> Iterator[Rename]:
    for old_start, new_start, new in _replaced_names(edit):
        if definition := context.definition_before(edit, old_start):
            yield Rename(edit, definition, new, edit.after, new_start)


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
    for line in edit.few_lines:
        for word in replaced_words(line.old, line.new) if line.old and line.new else ():
            if _is_rename(word, line.old or "", line.new or ""):
                yield line.old_start + word.old_start, line.new_start + word.new_start, word.new


def _is_rename(word: Replacement, old_line: str, new_line: str) -> bool:
    """Names that only moved do not count. Nor does an unrelated name, on a line that now says something else."""
    if not all(IDENTIFIER.fullmatch(it) and it not in KEYWORDS for it in (word.old, word.new)):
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
    is_alias = rename.text.endswith(BEFORE_AN_ALIAS, 0, rename.start)
    return old.reach is Reach.IMPORT and bool(old.targets) and not is_alias and not _share_a_word(old.name, rename.new)


def _is_taken_back(context: RuleContext, rename: Rename) -> bool:
    """Whether the user has written the old name again in that file, and so still has a meaning for it."""
    lines = _lines_edited_since(context, rename, rename.edit.path)
    return any(_times(rename.definition.name, line.new) > _times(rename.definition.name, line.old) for line in lines)


def _offers_in(context: RuleContext, rename: Rename, path: str, text: str, offsets: list[int]) -> Iterator[Offer]:
    """`offsets` are those of the references in the file's earlier `text`."""
    edit = rename.edit
    old = rename.definition.name
    new = rename.new
    lead_at = support_of_file(path).key_of_shorthand
    carried = ((offset, context.carry(path, text, offset, offset + len(old))) for offset in offsets)
    places = [(offset, start) for offset, start in carried if start is not None]
    rewritten = {it.new for it in _lines_edited_since(context, rename, path) if not _times(new, it.new)}
    line = rename.text.count("\n", 0, rename.start) + 1
    for offset, start in sorted(places, key=lambda place: context.order_of(path, place[1])):
        source = context.text_of(path)
        lead = lead_at(path, text, offset)
        if lead and not lead_at(path, source, start):
            continue  # it has been spelled out, and what is left is the key
        if line_around(source, start)[1] in rewritten:
            continue  # the user has been there since, and made something else of it
        yield Offer(
            Rule.RENAME, (edit.serial, rename.definition), path, source, start, start + len(old),
            text=lead + new,
            label=f"Rename {old} to {new}",
            reason=f"You renamed {old} to {new} at {edit.path}:{line}, and this refers to it.",
        )  # fmt: skip


def _lines_edited_since(context: RuleContext, rename: Rename, path: str) -> Iterator[ChangedLine]:
    for edit in context.own_edits(_RECENT_EDITS):
        yield from edit.diff.lines if edit.path == path and edit.serial > rename.edit.serial else ()


def _times(name: str, line: str | None) -> int:
    return names_in(line or "").count(name)
