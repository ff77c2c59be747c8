"""What the sites of a change share in every language but Python: finding the names to judge, and captured names."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.parsed import ParsedFile, Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.words import IDENTIFIER, whole_name
from moorline_server.languages.generic.calls import arguments_after, call_of
from moorline_server.languages.interface import (
    Check,
    Definition,
    Dependent,
    FunctionHeader,
    Reach,
    Reference,
    SiteState,
)
from moorline_server.languages.trees import offset_of

Key = tuple[object, ...]  # of a name, or of what it declares. Unlike a node, it outlasts its file's being parsed again


@dataclass(frozen=True)
class Verdict:
    """How one name stands in a change, as in a `Reference`."""

    state: SiteState = SiteState.SURE
    reason: str = ""
    lead: str = ""
    trail: str = ""

    @property
    def is_sure(self) -> bool:
        return self.state is SiteState.SURE


SURE = Verdict()


def unsure(reason: str) -> Verdict:
    return Verdict(SiteState.UNSURE, reason)


def manual(reason: str) -> Verdict:
    return Verdict(SiteState.MANUAL, reason)


class Sites(ABC):
    """Judges the names that may mean one definition, in one state of the workspace. Making one costs little."""

    hoists = False  # a name is bound in all of its scope, also above its declaration

    def __init__(self, resolver: Resolver, name: Syntax) -> None:
        self.spelling = name.text
        self.check: Check = lambda: None
        self._resolver = resolver
        self._sources = resolver.sources
        self._name = name

    @abstractmethod
    def judge(self, name: Syntax, new: str) -> Verdict | None:
        """For a leaf that is spelled as the definition is. None if it is proved to be something else."""

    @abstractmethod
    def dependents(self, file: ParsedFile, old: FunctionHeader, aliases: Iterable[str]) -> Iterator[Dependent]:
        """What depends on the definition's parameters."""

    def scope_at(self, place: Syntax, name: str) -> Syntax | None:
        """The node that binds a bare name, as seen from a place."""
        return None

    def is_bare(self, name: Syntax) -> bool:
        """Whether a leaf is looked up in the scopes around it."""
        return False

    def _unknown_receiver(self) -> Verdict:
        return unsure(f"The type that has this {self.spelling} is not known.")

    def _files_naming(self, name: str) -> Iterator[ParsedFile]:
        """Those in the definition's family of languages."""
        sources = self._sources
        opened = (path for path, text in sources.buffers.items() if name in text)
        for path in sorted({*sources.catalog.paths_naming(name.lstrip("#")), *opened}):
            if sources.language_of(path).family == self._name.file.language.family:
                self.check()
                yield sources.file(path)


@dataclass(frozen=True)
class JudgedDefinition(Definition):
    """A definition with the judge of its sites."""

    sites: Sites = field(compare=False, kw_only=True)


def name_at(resolver: Resolver, path: str, offset: int) -> Syntax:
    """The leaf that holds a character."""
    file = resolver.sources.file(path)
    return file.node_at(offset if file.text.isascii() else len(file.text[:offset].encode()))


def defined(
    sites: Sites,
    name: Syntax,
    offset: int,
    reach: Reach,
    aliases: Iterable[str] = (),
    targets: Iterable[Syntax] | None = None,
) -> Definition | None:
    """Its name is the word at `offset`, which leaves out signs such as those of `#size` and `clicks$`."""
    word = IDENTIFIER.match(name.file.text, offset) or IDENTIFIER.search(name.text)
    places = frozenset(map(Location.of_name, [name] if targets is None else targets))
    return word and JudgedDefinition(name.file.path, word[0], reach, places, frozenset(aliases), sites=sites)


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    sites = _sites_of(definition, check)
    file = resolver.sources.file(path)
    head, _, tail = sites.spelling.partition(definition.name)
    new = head + new + tail
    found = {}
    for name in names_spelled(file, sites.spelling):
        check()
        if verdict := sites.judge(name, new):
            found[name] = verdict
    references = []
    for name, it in (found | _captures(sites, found, new)).items():
        start, end = span_of(name)
        start += name.text.index(sites.spelling) if name in found else 0
        lead = it.lead and it.lead.removeprefix(head) + head
        trail = it.trail and tail + it.trail.removesuffix(tail)
        references.append(Reference(start + len(head), end - len(tail), it.state, it.reason, lead, trail))
    return references


def dependents_in(
    resolver: Resolver, definition: Definition, old: FunctionHeader, path: str, check: Check
) -> list[Dependent]:
    return list(_sites_of(definition, check).dependents(resolver.sources.file(path), old, definition.aliases))


def names_spelled(file: ParsedFile, spelling: str) -> Iterator[Syntax]:
    """The leaves that are just that text: names, and the insides of strings. Svelte's `$count` spells `count`."""
    is_ascii = file.text.isascii()
    for match in whole_name(spelling).finditer(file.text):
        leaf = file.node_at(match.start() if is_ascii else len(file.text[: match.start()].encode()))
        if not leaf.node.child_count and leaf.node.is_named and "comment" not in leaf.type:
            if leaf.text == spelling or (file.language.name == "svelte" and leaf.text == f"${spelling}"):
                yield leaf


def key_of(name: Syntax) -> Key:
    """A quoted name has the key of what is inside its quotes."""
    outer = name.file.outer
    return name.file.path, outer and outer.offset, name.start + (name.type == "string")


def families(links: Iterable[Sequence[Key]]) -> list[set[Key]]:
    """The keys that are linked, however indirectly, in groups. The first group holds the first key."""
    groups: dict[Key, set[Key]] = {}
    for linked in links:
        largest, *others = sorted((groups.setdefault(key, {key}) for key in linked), key=len, reverse=True) or [set()]
        for other in (it for it in others if it is not largest):
            largest |= other
            groups |= dict.fromkeys(other, largest)
    return list({id(it): it for it in groups.values()}.values())


def span_of(node: Syntax) -> tuple[int, int]:
    return offset_of(node.file.text, node.start), offset_of(node.file.text, node.end)


def as_call(name: Syntax, verdict: Verdict, listed: Syntax | None = None, skipped: int = 0) -> Dependent:
    """For a name that is called with those arguments, or with those after it. The first `skipped` are a receiver."""
    listed = listed or arguments_after(name)
    if call := listed and call_of(listed, skipped):
        return Dependent(*span_of(name), verdict.state, verdict.reason, call=call)
    if listed:
        reason = "Its arguments are spread or named, so their places are not known."
    else:
        reason = f"{name.text} is not called here, and what uses it may expect the old parameters."
    return Dependent(*span_of(name), SiteState.MANUAL, f"{reason} {verdict.reason}".strip())


def as_header(name: Syntax, verdict: Verdict, header: FunctionHeader | None) -> Dependent:
    verdict = verdict if header else manual("Its parameters must change alike, and cannot be read.")
    return Dependent(*span_of(name), verdict.state, verdict.reason, header=header)


def _sites_of(definition: Definition, check: Check) -> Sites:
    assert isinstance(definition, JudgedDefinition)
    definition.sites.check = check
    return definition.sites


def _captures(sites: Sites, found: Mapping[Syntax, Verdict], new: str) -> dict[Syntax, Verdict]:
    """The references that another `new` would hide, and the uses of another `new` that the definition would."""
    old = sites.spelling
    bare = [it for it, verdict in found.items() if not verdict.trail and new in it.file.text and sites.is_bare(it)]
    captured = {}
    starts: dict[Syntax, int] = {}
    for name in bare:
        if scope := sites.scope_at(name, old):
            starts.setdefault(scope, 0 if sites.hoists or scope == scope.parent else name.start)
            if (other := sites.scope_at(name, new)) and scope.holds(other):
                captured[name] = manual(f"Another {new} is in scope here.")
    for scope, start in starts.items():
        for use in (it for it in names_spelled(scope.file, new) if it.start > start and scope.holds(it)):
            if sites.is_bare(use) and (sites.scope_at(use, new) or scope).holds(scope):
                captured[use] = manual(f"This is another {new}, which would now clash with what was {old}.")
    return captured
