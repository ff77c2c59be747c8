"""Exact look-ups and searches for a window. They have a thread of their own, and never wait for a model."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from moorline_indexer.languages.resolver import Resolver
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.session.project import Project

_Result = TypeVar("_Result")


class Lookups:
    """Runs work in turn on each project's resolver, which belongs to one thread and keeps what it has parsed."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "look up")
        self._resolvers: dict[Project, Resolver] = {}

    def submit(
        self,
        project: Project,
        snapshot: Snapshot,
        work: Callable[[Resolver], _Result],
        over: Mapping[str, str] | None = None,
    ) -> Future[_Result]:
        """`over` holds texts by path that count even if the index leaves them out, such as the buffer asked about."""

        def run() -> _Result:
            if project not in self._resolvers:
                self._resolvers[project] = project.new_resolver()
            own = {path: text for path, text in (over or {}).items() if not project.catalog.is_set_aside(path)}
            self._resolvers[project].refresh({**project.visible(snapshot).buffers, **own})
            return work(self._resolvers[project])

        return self._thread.submit(run)

    def forget(self, project: Project) -> None:
        self._thread.submit(self._resolvers.pop, project, None)
