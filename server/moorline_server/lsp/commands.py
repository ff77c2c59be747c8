"""The `moorline.*` commands. Each takes at most one argument, an object."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.ranked import MAX_HITS, Search
from moorline_indexer.search.structure import MAX_DEPTH, Structure
from moorline_server.answers.answer import Answer
from moorline_server.answers.engine import Asker
from moorline_server.completion.explain import details_of, markdown_of
from moorline_server.lsp import arguments
from moorline_server.lsp.editor import Editor, off_the_loop
from moorline_server.lsp.imports import ADD_IMPORTS, add_imports
from moorline_server.lsp.navigation import Navigation
from moorline_server.lsp.next_edits import with_next_edit
from moorline_server.lsp.progress import Reporter
from moorline_server.lsp.stats import statistics
from moorline_server.lsp.uris import real_file_of
from moorline_server.models.backend import Stop
from moorline_server.session.project import Project

# The notification that carries an answer as it grows.
ANSWER = "moorline/answer"
Options = Mapping[str, Any]


class Commands:
    """Checks a command's argument, and hands the work to one of the window's threads."""

    def __init__(self, editor: Editor, navigation: Navigation, reporter: Reporter) -> None:
        self._editor = editor
        self._navigation = navigation
        self._reporter = reporter
        self.table: dict[str, Callable[[Options], Awaitable[object]]] = {
            "moorline.status": self._status,
            "moorline.reindex": self._reindex,
            "moorline.explain": self._explain,
            "moorline.stats": self._stats,
            "moorline.search": self._search,
            "moorline.symbol": self._symbol,
            "moorline.ask": self._ask,
            ADD_IMPORTS: partial(add_imports, editor, navigation),
        }

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        if params.command not in self.table:
            raise JsonRpcInvalidParams(f"{params.command} is not a command. Use one of {', '.join(self.table)}.")
        options = next(iter(params.arguments or ()), None) or {}
        if not isinstance(options, Mapping):
            raise JsonRpcInvalidParams(f"{params.command} takes one argument, an object.")
        return await self.table[params.command](options)

    async def _status(self, _options: Options) -> object:
        self._editor.window.completer.host.start()
        status = await off_the_loop("status", self._editor.window.fresh_status)
        return self._reporter.with_limit(status).to_json()

    async def _reindex(self, options: Options) -> object:
        rebuild = arguments.Reindex.read(options).rebuild
        self._reporter.announce("Reindexing")
        try:
            return await off_the_loop("reindex", partial(self._editor.window.reindex, rebuild=rebuild))
        finally:
            self._reporter.conclude()

    async def _explain(self, _options: Options) -> object:
        completer = self._editor.window.completer
        project = completer.last_project or self._editor.window.projects[0]
        suggestion = completer.last
        details = details_of(suggestion)
        context = [hit | {"uri": self._editor.uri_of(project, hit["path"])} for hit in details["context"]]
        markdown = markdown_of(suggestion, lambda it: f"{it.path}:{it.start_line}")
        return with_next_edit(details | {"context": context, "markdown": markdown}, self._editor)

    async def _stats(self, options: Options) -> object:
        return await statistics(self._editor, reset=arguments.Statistics.read(options).reset)

    async def _search(self, options: Options) -> object:
        asked = arguments.SearchQuery.read(options)
        limit = min(asked.limit, MAX_HITS)

        def find(project: Project, resolver: Resolver) -> list[Hit]:
            return Search(resolver, project.nearest).find(asked.query, limit)

        found: list[tuple[Hit, Project]] = []
        for project in await self._projects(asked.uri):
            hits = await self._look_up(project, partial(find, project))
            found += [(hit, project) for hit in hits]
        found.sort(key=lambda pair: -pair[0].score)
        return [self._json(project, hit) for hit, project in found[:limit]]

    async def _symbol(self, options: Options) -> object:
        asked = arguments.SymbolQuery.read(options)
        depth = min(asked.depth, MAX_DEPTH)
        found = []
        for project in await self._projects(asked.uri):
            hits = await self._look_up(project, lambda it: Structure(it).find(asked.name, asked.relation, depth))
            found += [self._json(project, hit) for hit in hits]
        return found

    async def _ask(self, options: Options) -> object:
        window = self._editor.window
        loop = asyncio.get_running_loop()
        asked = arguments.Question.read(options)
        question = asked.question
        project = (await self._projects(asked.uri))[0]
        retrieval = project.settings.retrieval if asked.retrieval is None else asked.retrieval
        snapshot = self._editor.documents.snapshot(project)
        host = window.ask_host

        def on_text(text: str) -> None:
            loop.call_soon_threadsafe(self._editor.server.protocol.notify, ANSWER, {"question": question, "text": text})

        def work(stop: Stop) -> Answer:
            resolver = project.new_resolver()
            resolver.refresh(project.visible(snapshot).buffers)
            search = Search(resolver, project.nearest)
            asker = Asker(resolver, search, project.compare, lambda: host.lease(stop, waits_for_download=True))
            return asker.ask(question, stop, on_text, retrieval=retrieval)

        answer = await asyncio.wrap_future(window.answering.submit(work))
        result = answer.to_json(explain=asked.explain)
        return result | {"citations": [self._json(project, hit) for hit in answer.citations]}

    async def _look_up(self, project: Project, find: Callable[[Resolver], list[Hit]]) -> list[Hit]:
        snapshot = self._editor.documents.snapshot(project)
        return await asyncio.wrap_future(self._editor.window.lookups.submit(project, snapshot, find))

    async def _projects(self, uri: str) -> list[Project]:
        """All of them, or the one that holds the file named by `uri`."""
        window = self._editor.window
        return [window.project_of(await off_the_loop("locate", partial(real_file_of, uri)))] if uri else window.projects

    def _json(self, project: Project, hit: Hit) -> dict[str, object]:
        return hit.to_json() | {"uri": self._editor.uri_of(project, hit.path) if hit.is_in_a_file else None}
