"""The base of TypeScript's inference, in which types, calls, members and expressions all depend on one another.

One object does it all, under one limit on its work. Its class is built in layers, each in its own module and on the one
before: `MemberLookup`, `Names`, `Calls`, `Annotations`, `Inference`. What a layer asks of a later one is declared here.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.sources import Sources
from moorline_indexer.languages.typed import FOREIGN, UNKNOWN, Declared, Generics, Member, Values, WorkLimit
from moorline_indexer.languages.typescript.modules import Modules


class Evaluator(ABC):
    """Works out what the nodes of a workspace's files stand for. It remembers no results."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.modules = Modules(sources)
        self.limit = WorkLimit()

    def module(self, source: Syntax | None) -> Values:
        """For the string in an import. A package that the workspace does not hold is foreign."""
        if source is None or source.type != "string":
            return UNKNOWN
        specifier = source.text[1:-1]
        if path := self.modules.find(specifier, source.file.path):
            return (Declared(self.sources.file(path).root),)
        return UNKNOWN if specifier.startswith((".", "@/", "~", "#", "$")) else FOREIGN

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
