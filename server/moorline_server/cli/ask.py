"""`moorline ask`."""

import contextlib

from moorline_indexer.search.ranked import Search
from moorline_server.answers.engine import Asker, needs_vectors
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, loaded_model, settings_for
from moorline_server.models.backend import Stop
from moorline_server.session.project import Project


def run(
    question: str, root: str | None, model: str | None, *, explain: bool, no_retrieval: bool, as_json: bool
) -> None:
    folder = find_root(root)
    settings = settings_for(folder, ask_model=model, retrieval=False if no_retrieval else None)
    with contextlib.ExitStack() as stack:
        project = stack.enter_context(
            indexed(folder, settings, vectors=False) if settings.retrieval else Project(None, settings)
        )
        resolver = project.new_resolver()
        resolver.refresh({})
        if settings.retrieval and needs_vectors(question, resolver):
            project = stack.enter_context(indexed(folder, settings, vectors=True))
        search = Search(resolver, project.nearest)
        asker = Asker(resolver, search, project.compare, lambda: loaded_model(settings, "ask"))
        answer = asker.ask(
            question, Stop(), lambda text: None if as_json else terminal.show(text, ""), retrieval=settings.retrieval
        )
    if as_json:
        terminal.show_json(answer.to_json(explain=explain))
    else:
        terminal.show("\n" if answer.citations else "")
        for number, hit in enumerate(answer.citations, 1):
            terminal.show(f"[{number}] {hit.place}  {hit.symbol}".rstrip())
        if explain:
            terminal.show(f"\n{answer.explanation()}")
    if not answer.found:
        raise SystemExit(1)
