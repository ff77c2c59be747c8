"""What a language's folder provides, and the values that it answers with. Offsets count characters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto

from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics

Check = Callable[[], None]  # raises when a request is overtaken, so long loops call it


class SiteState(StrEnum):
    """How a place stands in a rename or a change of signature."""

    SURE = "sure"  # it is this definition's, and the edit keeps what the program does
    UNSURE = "unsure"  # it may be the same thing, or its edit may change what the program does
    MANUAL = "manual"  # it is affected, and no edit is safe
    DONE = "done"  # only a plan can tell this, never a language


class Reach(Enum):
    """Where a definition's name can be written."""

    WORKSPACE = auto()
    FILE = auto()  # a local name
    KEYWORD = auto()  # a parameter that can be passed by name: in its own file, and as a keyword in any
    IMPORT = auto()  # the name that an import binds, in the importing file


@dataclass(frozen=True)
class Definition:
    """A name where it is defined or imported. It holds until the resolver is refreshed. A language may extend it."""

    path: str
    name: str
    reach: Reach
    targets: frozenset[Location]  # itself and its overrides, overloads and the like; none for an unreadable import
    aliases: frozenset[str] = frozenset()  # a file that calls it, or its function, spells its name or one of these

    @property
    def plain(self) -> "Definition":
        """Without what a language has added, which may hold on to every file that it has read."""
        return Definition(self.path, self.name, self.reach, self.targets, self.aliases)


@dataclass(frozen=True)
class Reference:
    """A name that a rename affects. A manual one may also be the new name, whose meaning would change."""

    start: int
    end: int
    state: SiteState = SiteState.SURE
    reason: str = ""  # a sentence, unless it is sure. It quotes names, and never a value, which may be a secret
    lead: str = ""  # written before the new name: `{ amount }` becomes `{ amount: cents }`
    trail: str = ""  # written after it: `const { depth } = pool` becomes `const { level: depth } = pool`


@dataclass(frozen=True)
class Parameter:
    """A parameter that a call can fill: not the receiver, and not one that gathers the rest."""

    name: str
    is_required: bool
    is_positional: bool
    span: tuple[int, int] | None = field(default=None, compare=False)  # with its type; None if it shares that
    is_nameable: bool = True  # it can be passed by name, in a language that has keywords


@dataclass(frozen=True)
class FunctionHeader:
    """A function, a method or a constructor, as its callers see it."""

    name: str  # by which it is called: for a constructor, its class's
    start: int  # of that name
    opening: int  # of the bracket before its parameters
    parameters: tuple[Parameter, ...]
    takes_any_keyword: bool
    takes_any_count: bool

    @property
    def names(self) -> list[str]:
        return [it.name for it in self.parameters]

    def accepts(self, call: "CallSite") -> bool:
        """Whether the call passes all that it needs, and nothing that it does not take."""
        count = sum(not it.keyword for it in call.arguments)
        placed = [it.name for it in self.parameters if it.is_positional][:count]
        keywords = {it.keyword for it in call.arguments if it.keyword}
        nameable = {it.name for it in self.parameters if it.is_nameable}
        is_taken = (len(placed) == count or self.takes_any_count) and (keywords <= nameable or self.takes_any_keyword)
        is_whole = all(it.name in placed or it.name in keywords for it in self.parameters if it.is_required)
        return is_taken and is_whole and nameable.isdisjoint(keywords.intersection(placed))


class Effect(IntEnum):
    """What evaluating an argument may do. One that acts cannot safely pass one that reads or acts, nor be removed."""

    NONE = auto()  # a literal, a function, or a local variable
    READS = auto()
    ACTS = auto()


@dataclass(frozen=True)
class Argument:
    """What a call passes, by its span."""

    start: int
    end: int
    keyword: str = ""
    effect: Effect = Effect.ACTS


@dataclass(frozen=True)
class CallSite:
    """The span between a call's brackets, and the arguments there. Both leave out a receiver that is passed first."""

    start: int
    end: int
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Dependent:
    """A name whose place depends on a function's parameters: a call, another header, or a use as a value.

    The plan works out the edit, and doubts it further if need be. With neither `call` nor `header`, there is none.
    """

    start: int
    end: int
    state: SiteState = SiteState.SURE
    reason: str = ""
    call: CallSite | None = None
    header: FunctionHeader | None = None  # of an override, an implementer or an overload, which must change alike


@dataclass(frozen=True)
class Manifest:
    """The file in which a project tells its tools its licence, and the version of its language."""

    file_names: tuple[str, ...]
    platform: str  # a pattern for what a question calls the thing that has the version
    version_line: str  # a pattern for the start of the line that declares it


@dataclass(frozen=True)
class LanguageSupport:
    """The `SUPPORT` in a folder's `support.py`: a copy of the generic one, with what differs replaced."""

    manifest: Manifest
    # The buffer as the resolver gets it while the cursor's line is typed. Each new text costs a new retrieval.
    stand_in: Callable[[CursorContext], str]
    semantics: Callable[[Resolver, CursorContext], Semantics]  # the resolver holds the stand-in
    # (path, text, statements): the text with those imports, each where the file's habits put it, and none twice.
    with_imports: Callable[[str, str, Sequence[str]], str]

    # (path, text, offset): the function whose parameters hold the offset. None if they are broken.
    function_at: Callable[[str, str, int], FunctionHeader | None]
    # (resolver, path, offset): what the name that starts there defines. None if it is only used there.
    definition_at: Callable[[Resolver, str, int], Definition | None]
    # (resolver, definition, new name, path, check): a rename's sites in one file's code, in any order. The resolver
    # shows the old name everywhere. A word in a string or a comment that is not among them is left to the plan.
    references_in: Callable[[Resolver, Definition, str, str, Check], list[Reference]]
    # (resolver, definition, old header, path, check): a new signature's sites in one file, mended or not. The
    # definition is that of the header's name, and the resolver shows its new parameters.
    dependents_in: Callable[[Resolver, Definition, FunctionHeader, str, Check], list[Dependent]]
    # (path, text, offset): the key that must be written before a value, if it replaces the shorthand there.
    key_of_shorthand: Callable[[str, str, int], str] = lambda _path, _text, _offset: ""

    resolves_members: bool = False  # its semantics knows what follows a dot, so the editor need not be asked
    resolves_bare_names: bool = False  # its semantics knows scopes, where others go by a name's spelling
    keyword_sign: str = ""  # between a keyword and its value in a call, if arguments can be passed by name
    omitted_argument: str = ""  # passed in the place of an optional parameter, so as to reach a later one
    empty_statement: str = ""  # if a block may not be empty
    standard_names: frozenset[str] = frozenset()  # built-in functions, and the members of built-in types
    standard_modules: frozenset[str] = frozenset()
