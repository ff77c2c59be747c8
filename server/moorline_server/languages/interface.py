"""What a language's folder provides, and the values that it answers with. Offsets count characters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Semantics


class Reach(Enum):
    """Where a definition's name can be written."""

    WORKSPACE = auto()
    FILE = auto()  # a local name
    KEYWORD = auto()  # a parameter that can be passed by name: in its own file, and as a keyword in any
    IMPORT = auto()  # the name that an import binds, in the importing file


@dataclass(frozen=True)
class Definition:
    """A name where it is defined or imported."""

    path: str
    name: str
    reach: Reach
    targets: frozenset[Location]  # what each reference resolves to; nothing for an import that cannot be read
    callee: str = ""  # a name that any file which passes this parameter must spell


@dataclass(frozen=True)
class Parameter:
    """A parameter that a call can fill: not the receiver, and not one that gathers the rest."""

    name: str
    is_required: bool
    is_positional: bool


@dataclass(frozen=True)
class FunctionHeader:
    """A function, a method or a constructor, as its callers see it."""

    name: str  # by which it is called: for a constructor, its class's
    start: int  # of that name
    opening: int  # of the bracket before its parameters
    parameters: tuple[Parameter, ...]
    takes_any_keyword: bool
    takes_any_count: bool


@dataclass(frozen=True)
class Argument:
    """What a call passes, by its span."""

    start: int
    end: int
    keyword: str = ""


@dataclass(frozen=True)
class CallSite:
    """The span between a call's brackets, and the arguments there."""

    start: int
    end: int
    arguments: tuple[Argument, ...]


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

    # (path, text, offset): the function whose parameters hold the offset. None if callers may see other ones.
    function_at: Callable[[str, str, int], FunctionHeader | None]
    # (path, text, offset): the call of the name that starts there. None if it is not plain what the call passes.
    call_at: Callable[[str, str, int], CallSite | None]
    # (resolver, path, offset): what the name that starts there defines. None if it is only used there.
    definition_at: Callable[[Resolver, str, int], Definition | None]
    # (resolver, definition, path, check): the offsets of its references in one file. `check` may raise, to stop.
    references_in: Callable[[Resolver, Definition, str, Callable[[], None]], list[int]]
    # (path, text, offset): what must be written before the new name when the reference there is renamed.
    rename_lead: Callable[[str, str, int], str] = lambda _path, _text, _offset: ""

    resolves_bare_names: bool = False  # its semantics knows scopes, where others go by a name's spelling
    keyword_sign: str = ""  # between a keyword and its value in a call, if arguments can be passed by name
    empty_statement: str = ""  # if a block may not be empty
    standard_names: frozenset[str] = frozenset()  # built-in functions, and the members of built-in types
    standard_modules: frozenset[str] = frozenset()
