"""The base of TypeScript's inference, in which types, calls, members and expressions all depend on one another.

One object does it all, under one limit on its work. Its class is built in layers, each in its own module and on the one
before: `MemberLookup`, `Names`, `Calls`, `Annotations`, `Inference`. What a layer asks of a later one is declared here.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import Sources, is_in_workspace
from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Generics, Member, Resolution, Values, WorkLimit
from moorline_indexer.languages.typescript.ambient import Ambient
from moorline_indexer.languages.typescript.modules import Modules
from moorline_indexer.languages.typescript.scopes import Home


class Evaluator(ABC):
    """Works out what the nodes of a workspace's files and libraries stand for, for one request."""

    def __init__(self, sources: Sources, modules: Modules) -> None:
        self.sources = sources
        self.modules = modules
        self.ambient = Ambient(sources, modules)
        self.limit = WorkLimit()
        self.cursor: Syntax | None = None  # the node around the code that is being checked

    def module(self, source: Syntax | None) -> Values:
        """For the string in an import."""
        return self.module_named(source.text[1:-1], source.file.path) if source and source.type == "string" else UNKNOWN

    def module_named(self, specifier: str, importer: str) -> Values:
        """A package whose declarations are not at hand is foreign."""
        is_ours = is_in_workspace(importer)
        if is_ours and (path := self.modules.find(specifier, importer)):
            return (Declared(self.sources.file(path).root),)
        if is_ours and specifier.startswith((".", "@/", "~", "#", "$")):
            return UNKNOWN
        if not specifier.startswith(".") and (names := self.ambient.declared(f'"{specifier}"', Home())):
            return (Declared(names[0].parent),)
        return (Declared(root),) if (root := self.ambient.installed(specifier, importer)) else FOREIGN

    @abstractmethod
    def member_targets(self, owners: Values, name: str) -> Resolution:
        """Where a member is declared, through any re-exports."""

    @abstractmethod
    def infer(self, node: Syntax | None, generics: Generics = ()) -> Values:
        """For an expression."""

    @abstractmethod
    def evaluate(self, node: Syntax | None, generics: Generics = ()) -> Values:
        """For a type, as it is written."""

    @abstractmethod
    def value_of(self, name: Syntax, generics: Generics = ()) -> Values:
        """For the name of a declaration, or a part of a pattern."""

    @abstractmethod
    def values_of(self, members: Sequence[Member]) -> Values:
        """For the declarations of one name, through any imports."""

    @abstractmethod
    def constructed(self, classes: Values, use: Syntax, generics: Generics) -> Values:
        """The instances of these classes. `use` may give type arguments."""
