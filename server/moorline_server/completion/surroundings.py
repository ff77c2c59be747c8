"""Everything that the index contributes at one line, worked out once and kept while that line is typed."""

from collections.abc import Mapping
from dataclasses import dataclass

from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.sources import is_in_workspace
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.completion.candidates import Nearest, Route, gather
from moorline_server.completion.context import Piece
from moorline_server.completion.echoes import Echoes
from moorline_server.completion.grounds import Grounds, settled_text
from moorline_server.completion.names import Judge
from moorline_server.completion.plain import PlainGrounds, PlainJudge
from moorline_server.completion.ranking import Ranking, rank
from moorline_server.completion.site import Site
from moorline_server.models.backend import Stop

# The line being typed, the one worked out ahead, and the one before.
_KEPT = 3
_HELD = 200


@dataclass(frozen=True)
class Surroundings:
    grounds: Grounds
    judge: Judge
    ranking: Ranking
    echoes: Echoes


class Surveyor:
    def __init__(
        self, resolver: Resolver, nearest: Nearest | None, routes: frozenset[Route] = frozenset(Route)
    ) -> None:
        self._resolver, self._nearest, self._routes = resolver, nearest, routes
        self._kept: dict[object, Surroundings] = {}
        self._held: dict[Piece, object] = {}

    def still_holds(self, piece: Piece) -> bool:
        """Whether a piece's lines are still in its file, as of the last survey."""
        sources = self._resolver.sources
        if not is_in_workspace(piece.path):
            return True
        version = sources.version_of(piece.path)
        if self._held.get(piece, ()) != version:
            lines = set(mask_secrets(sources.text_of(piece.path)).split("\n"))
            if not lines.issuperset(piece.text.split("\n")[:-1]):
                return False
            self._held = dict(list(self._held.items())[-_HELD:]) | {piece: version}
        return True

    def survey(self, site: Site, buffers: Mapping[str, str], stop: Stop, *, thoroughly: bool) -> Surroundings:
        """A thorough survey starts from the cursor rather than from what is kept, and waits for Chroma."""
        buffers = {**buffers, site.path: settled_text(site)}
        self._resolver.refresh(buffers)
        key = site.path, site.row, tuple(sorted(buffers.items())), self._resolver.sources.generation
        if thoroughly or key not in self._kept:
            stop.check()
            grounds = Grounds(self._resolver, site) if site.is_python else PlainGrounds(self._resolver, site)
            stop.check()
            passages = gather(site, grounds, self._nearest if thoroughly else None, self._routes)
            stop.check()
            ranking = rank(site, grounds, passages)
            catalog = self._resolver.sources.catalog if Route.WORDS in self._routes else None
            judge = Judge(grounds) if site.is_python else PlainJudge(grounds, site)
            self._kept.pop(key, None)
            self._kept[key] = Surroundings(grounds, judge, ranking, Echoes(ranking, catalog, site.path))
            self._kept = dict(list(self._kept.items())[-_KEPT:])
        return self._kept[key]
