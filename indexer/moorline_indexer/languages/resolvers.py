"""The resolvers of languages other than Python, kept in step with one thread's sources."""

from pathlib import Path

from moorline_indexer.languages.go.packages import Packages
from moorline_indexer.languages.go.resolver import GoResolver
from moorline_indexer.languages.manifests import Manifests
from moorline_indexer.languages.parsed import ParsedFiles
from moorline_indexer.languages.sources import Sources
from moorline_indexer.languages.typed import TypedResolver
from moorline_indexer.languages.typescript.modules import Modules
from moorline_indexer.languages.typescript.resolver import TypeScriptResolver
from moorline_indexer.syntax.languages import Language


class Resolvers:
    """Trees outlive a change to the workspace. What was worked out across files does not."""

    def __init__(self, sources: Sources, root: Path) -> None:
        self.files = ParsedFiles(sources)
        self.root = root
        self._sources = sources
        self._layout: object = None
        self._buffers: object = None

    @property
    def typescript(self) -> TypeScriptResolver:
        """It resolves JavaScript too."""
        self._catch_up()
        return self._typescript

    @property
    def go(self) -> GoResolver:
        self._catch_up()
        return self._go

    def of(self, language: Language) -> TypedResolver | None:
        return self.typescript if language.family == "js" else self.go if language.family == "go" else None

    def _catch_up(self) -> None:
        sources = self._sources
        is_laid_out_anew = self._layout != (layout := (sources.generation, frozenset(sources.buffers)))
        if is_laid_out_anew:
            self._manifests = Manifests(sources, self.root)
            self._typescript: TypeScriptResolver = TypeScriptResolver(self.files, Modules(self._manifests))
        if is_laid_out_anew or self._buffers != sources.buffers:
            self._go: GoResolver = GoResolver(Packages(self.files, self._manifests))
        self._layout = layout
        self._buffers = sources.buffers
