"""The ignore files that hold in a folder: git's, the user's own list for git, and every `.moorlineignore`."""

import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from moorline_indexer.workspace.patterns import Patterns, read_patterns
from moorline_indexer.workspace.reading import is_link
from moorline_indexer.workspace.repository import Repository

GIT_IGNORE_FILE = ".gitignore"
OWN_IGNORE_FILE = ".moorlineignore"


class Origin(Enum):
    """Where a list of patterns comes from, which decides what can undo it."""

    REPOSITORY = auto()  # a `.gitignore`
    USER = auto()  # git's `info/exclude` and `core.excludesFile`, which no clone brings along
    MOORLINE = auto()  # a `.moorlineignore`, which also binds tracked files and nested repositories


@dataclass(frozen=True)
class Layer:
    """The patterns of one ignore file, as they bear on a folder at or below it."""

    patterns: Patterns
    origin: Origin
    prefix: str = ""  # the way from the file's folder down to that one, with a closing slash

    def ignores(self, name: str, is_folder: bool) -> bool | None:
        return self.patterns.ignores(self.prefix + name, is_folder=is_folder)


@dataclass(frozen=True)
class FolderRules:
    """The ignore rules that hold for the entries of one folder."""

    place: Path
    repository: Repository | None = None
    prefix: str = ""  # the way from the repository's top, with a closing slash
    layers: tuple[Layer, ...] = ()  # strongest first
    is_ignored: bool = False  # then only its tracked files count, and no pattern can bring another back

    @classmethod
    def of_root(cls, root: Path) -> "FolderRules":
        """The files of the repository around the root hold in it, but for those that leave out the root itself."""
        repository = Repository.around(root)
        top = repository.top if repository else root
        folder = cls(top)._with_own_files()
        for name in root.relative_to(top).parts:
            folder = folder._letting_in(folder.spelling_of(name)).enter(name)
        return folder

    @property
    def ignores_case(self) -> bool:
        """For our own patterns. Outside a repository only the system tells what its disks do."""
        return self.repository.ignores_case if self.repository else sys.platform in ("darwin", "win32")

    def spelling_of(self, name: str) -> str:
        is_composed = self.repository.composes_names if self.repository else sys.platform == "darwin"
        return unicodedata.normalize("NFC", name) if is_composed else name

    def enter(self, name: str) -> "FolderRules":
        spelling = self.spelling_of(name)
        layers = tuple(replace(layer, prefix=f"{layer.prefix}{spelling}/") for layer in self.layers)
        is_ignored = self._matches(spelling, is_folder=True)
        inner = FolderRules(self.place / name, self.repository, f"{self.prefix}{spelling}/", layers, is_ignored)
        return inner._with_own_files()

    def ignores(self, name: str, is_folder: bool) -> bool:
        """Whether git leaves the entry out, and no `.moorlineignore` brings it back."""
        name = self.spelling_of(name)
        return self._matches(name, is_folder) and not (self.repository and self.repository.tracks(self.prefix + name))

    def is_listed(self, name: str, is_folder: bool, origin: Origin) -> bool:
        """Whether any one file of this origin leaves the entry out. A `!` in another does not undo that."""
        return any(layer.ignores(self.spelling_of(name), is_folder) for layer in self.layers if layer.origin is origin)

    def _matches(self, name: str, is_folder: bool) -> bool:
        if self.is_ignored or any(layer.patterns.problem for layer in self.layers):
            return True
        if _verdict(self.layers, name, is_folder):
            return True
        # A `!` in a `.moorlineignore` undoes a `.gitignore`, but never the user's own list.
        gits = (layer for layer in self.layers if layer.origin is not Origin.MOORLINE)
        return self.is_listed(name, is_folder, Origin.USER) and _verdict(gits, name, is_folder)

    def _letting_in(self, name: str) -> "FolderRules":
        """Who opens a folder wants it."""
        if not self._matches(name, is_folder=True):
            return self
        kept = (layer for layer in self.layers if layer.patterns.problem or not layer.ignores(name, is_folder=True))
        return replace(self, layers=tuple(kept))

    def _with_own_files(self) -> "FolderRules":
        """Git starts afresh at the top of a repository, and does not follow a `.gitignore` that is a link."""
        folder = self
        if repository := Repository.at(self.place):
            kept = (layer for layer in self.layers if layer.origin is Origin.MOORLINE)
            users = (Layer(patterns, Origin.USER) for patterns in repository.excludes())
            folder = FolderRules(self.place, repository, "", (*kept, *users))
        ours = read_patterns(self.place / OWN_IGNORE_FILE, ignore_case=folder.ignores_case, is_gits=False)
        layers = [Layer(ours, Origin.MOORLINE)]
        if not is_link(file := self.place / GIT_IGNORE_FILE):
            layers.append(Layer(read_patterns(file, ignore_case=folder.ignores_case), Origin.REPOSITORY))
        return replace(folder, layers=tuple(layer for layer in (*layers, *folder.layers) if layer.patterns))


def _verdict(layers: Iterable[Layer], name: str, is_folder: bool) -> bool:
    """As git decides: by the strongest layer that says anything."""
    verdicts = (layer.ignores(name, is_folder) for layer in layers)
    return next((verdict for verdict in verdicts if verdict is not None), False)
