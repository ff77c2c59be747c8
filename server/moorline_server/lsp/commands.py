"""The `moorline.*` commands. Each takes at most one argument, an object."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from lsprotocol import types
from pydantic import ConfigDict, StrictBool, validate_call
from pygls.exceptions import JsonRpcInvalidParams

from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.search.hits import Hit
from moorline_indexer.search.ranked import MAX_HITS, Search
from moorline_indexer.search.structure import MAX_DEPTH, Relation, Structure
from moorline_server import stats
from moorline_server.answers.answer import Answer
from moorline_server.answers.engine import Asker
from moorline_server.completion.explain import details_of, markdown_of
from moorline_server.learning import store
from moorline_server.learning.report import TITLE, learned
from moorline_server.lsp.arguments import Count, as_invalid_params
from moorline_server.lsp.editor import Editor, off_the_loop
from moorline_server.lsp.imports import ADD_IMPORTS, add_imports
from moorline_server.lsp.next_edits import CHANGE, NextEdits, with_next_edit
from moorline_server.lsp.uris import real_file_of
from moorline_server.models.backend import Stop
from moorline_server.session.project import Project

_Command = Callable[..., Awaitable[object]]
# The notification that carries an answer as it grows.
ANSWER = "moorline/answer"
# A model's name is the user's text, and must not be read as Markdown.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!#]")
_IGNORING_UNKNOWN_KEYS = ConfigDict(extra="ignore", arbitrary_types_allowed=True)


def commands_of(editor: Editor, next_edits: NextEdits) -> dict[str, _Command]:
    return {name: partial(command, editor) for name, command in _COMMANDS.items()} | {CHANGE: next_edits.change}


async def execute(commands: Mapping[str, _Command], params: types.ExecuteCommandParams) -> object:
    """The keys of the argument are checked against the command's parameters. Null means the default."""
    if params.command not in commands:
        raise JsonRpcInvalidParams(f"{params.command} is not a command. Use one of {', '.join(commands)}.")
    argument = next(iter(params.arguments or ()), None) or {}
    if not isinstance(argument, Mapping):
        raise JsonRpcInvalidParams(f"{params.command} takes one argument, an object.")
    command = validate_call(config=_IGNORING_UNKNOWN_KEYS)(commands[params.command])
    with as_invalid_params():
        return await command(**{key: value for key, value in argument.items() if value is not None})


async def _status(editor: Editor, /) -> object:
    editor.window.completer.host.start()
    status = await off_the_loop("status", editor.window.fresh_status)
    return status.to_json()


async def _reindex(editor: Editor, /, rebuild: StrictBool = False) -> object:
    with editor.reporter.announcing("Reindexing"):
        return await off_the_loop("reindex", partial(editor.window.reindex, rebuild=rebuild))


async def _explain(editor: Editor, /) -> object:
    completer = editor.window.completer
    project = completer.last_project or editor.window.projects[0]
    suggestion = completer.last
    details = details_of(suggestion)
    context = [hit | {"uri": editor.uri_of(project, hit["path"])} for hit in details["context"]]
    markdown = markdown_of(suggestion, lambda it: f"{it.path}:{it.start_line}")
    return with_next_edit(details | {"context": context, "markdown": markdown}, editor)


async def _stats(editor: Editor, /, reset: StrictBool = False) -> object:
    await off_the_loop("stats", editor.window.stats.flush)
    if reset:
        await off_the_loop("stats", stats.reset)
        await off_the_loop("stats", store.forget)
    report = await off_the_loop("stats", stats.report)
    models = await off_the_loop("stats", learned)
    sections = [f"## {title}\n\n{_table(rows)}" for title, rows in stats.tables_of(report)]
    sections += [f"## {TITLE}"] * bool(models) + [f"{_as_text(it['model'])}: {it['summary']}" for it in models]
    markdown = "\n\n".join(["# Moorline on this machine", *(sections or [stats.NOTHING_YET])]) + "\n"
    return {**report, "learning": models, "markdown": markdown}


async def _search(editor: Editor, /, query: str, limit: Count = 10, uri: str = "") -> object:
    limit = min(limit, MAX_HITS)

    def find(project: Project, resolver: Resolver) -> list[tuple[Project, Hit]]:
        return [(project, hit) for hit in Search(resolver, project.nearest).find(query, limit)]

    found = []
    for project in await _projects(editor, uri):
        found += await editor.look_up(project, partial(find, project))
    found.sort(key=lambda pair: -pair[1].score)
    return [_json(editor, project, hit) for project, hit in found[:limit]]


async def _symbol(
    editor: Editor, /, name: str, relation: Relation = Relation.DEFINITIONS, depth: Count = 1, uri: str = ""
) -> object:
    found = []
    for project in await _projects(editor, uri):
        hits = await editor.look_up(project, lambda it: Structure(it).find(name, relation, min(depth, MAX_DEPTH)))
        found += [_json(editor, project, hit) for hit in hits]
    return found


async def _ask(
    editor: Editor, /, question: str, explain: StrictBool = False, retrieval: StrictBool | None = None, uri: str = ""
) -> object:
    loop = asyncio.get_running_loop()
    project = (await _projects(editor, uri))[0]
    retrieval = project.settings.retrieval if retrieval is None else retrieval
    snapshot = editor.documents.snapshot(project)
    host = editor.window.ask_host

    def on_text(text: str) -> None:
        loop.call_soon_threadsafe(editor.server.notify_plugin, ANSWER, {"question": question, "text": text})

    def work(stop: Stop) -> Answer:
        resolver = project.new_resolver()
        resolver.refresh(project.visible(snapshot).buffers)
        search = Search(resolver, project.nearest)
        asker = Asker(resolver, search, project.compare, lambda: host.lease(stop, waits_for_download=True))
        return asker.ask(question, stop, on_text, retrieval=retrieval)

    answer = await asyncio.wrap_future(editor.window.answering.submit(work))
    return answer.to_json(explain=explain) | {"citations": [_json(editor, project, hit) for hit in answer.citations]}


_COMMANDS: dict[str, _Command] = {
    "moorline.status": _status,
    "moorline.reindex": _reindex,
    "moorline.explain": _explain,
    "moorline.stats": _stats,
    "moorline.search": _search,
    "moorline.symbol": _symbol,
    "moorline.ask": _ask,
    ADD_IMPORTS: add_imports,
}


async def _projects(editor: Editor, uri: str) -> list[Project]:
    """All of them, or the one that holds the file named by `uri`."""
    window = editor.window
    return [window.project_of(await off_the_loop("locate", partial(real_file_of, uri)))] if uri else window.projects


def _json(editor: Editor, project: Project, hit: Hit) -> dict[str, object]:
    return hit.to_json() | {"uri": editor.uri_of(project, hit.path) if hit.is_in_a_file else None}


def _as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _table(rows: list[list[str]]) -> str:
    """A Markdown table. It is padded, for the editors that show Markdown as it is written."""
    cells = [[_as_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)
