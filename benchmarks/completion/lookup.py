"""What the editor's own language server adds: how often the name after a dot is right, with its list and without.

Functions of real Rust and Go projects are cut short at a dot, and emptied on disk, so that no index holds what they
went on to say. It needs `cargo`, `rust-analyzer`, `go` and `gopls` on the PATH, and Debian's `apt-get`.
"""

import argparse
import random
import re
import shutil
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.completion.scaled_model import at_a_fixed_speed
from benchmarks.harness.client import MODEL
from benchmarks.harness.corpus import save, symbols_indexed
from benchmarks.harness.crates import crate_of
from benchmarks.harness.drafter import Drafter
from benchmarks.harness.intervals import difference, percent
from benchmarks.harness.running import scratch_folder
from benchmarks.navigation.language_servers import gopls, rust_analyzer
from benchmarks.navigation.languages import fetched, nodes_of, source_files
from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Forecast, Request
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from moorline_server.models.loading import LoadedModel

PROJECTS = {
    "Rust": ["librust-ignore-dev", "librust-toml-edit-dev", "librust-h2-dev", "librust-tar-dev"],
    "Go": ["golang-github-yuin-goldmark-dev", "golang-go.uber-zap-dev", "golang-github-go-git-go-git-dev"],
}
_FUNCTIONS = ("function_item", "function_declaration", "method_declaration")
_MEMBERS = ("field_expression", "selector_expression")
_TESTS = re.compile(r"test|example|bench")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Outcome:
    """At one dot."""

    is_right_alone: bool
    is_right_with_the_list: bool
    is_listed: bool
    seconds: float  # that the other server took


def _is_one_name(so_far: Forecast) -> bool:
    return re.fullmatch(r"\w{0,60}", so_far.text) is not None


def _name_for(request: Request, drafter: Drafter) -> str:
    return re.split(r"\W", drafter.suggest(request, Stop()).trace.written)[0]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--languages", nargs="+", choices=PROJECTS, default=[*PROJECTS])
    parser.add_argument("--count", type=int, default=100, help="dots in each project")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args(arguments)
    loaded = at_a_fixed_speed(options.model, options.threads)
    print("| Project | Dots | Listed, % | Right alone, % | With the list, points | Its server's median, ms |")
    for language in options.languages:
        outcomes = []
        for project in PROJECTS[language]:
            outcomes += (found := list(measure(project, loaded, options.count, options.seed)))
            print(_row(project, found), flush=True)
        print(_row(language, outcomes), flush=True)


def measure(project: str, loaded: LoadedModel, count: int, seed: int) -> Iterator[Outcome]:
    source, crates = crate_of(project) if project.startswith("librust-") else (fetched(f"deb:{project}"), None)
    start = partial(rust_analyzer, crates=crates) if crates else gopls
    with scratch_folder() as scratch:
        root = shutil.copytree(source, scratch / "workspace", symlinks=True)
        holes = _choose(root, count, seed)
        for file in {name.file for name in holes}:
            save(root / file.path, _emptied(file.source, 0, len(file.source), [it for it in holes if it.file is file]))
        retriever = Retriever(Workspace(Resolver(symbols_indexed(root), root)))
        with start(root) as server:
            for name in holes:
                context = _cut_at(name, [it for it in holes if it.file is name.file and it is not name])
                asked = time.perf_counter()
                text = context.prefix + context.suffix
                names = server.members(root / context.path, text, context.row + 1, len(context.line_prefix))
                seconds = time.perf_counter() - asked
                drafter = Drafter(loaded, retriever, _is_one_name)
                alone = Request(context, False)
                told = replace(alone, listed=ListedMembers(context.statement, names) if names else None)
                is_right = [_name_for(request, drafter) == name.text for request in (alone, told)]
                yield Outcome(is_right[0], is_right[1], name.text in names, seconds)


def _choose(root: Path, count: int, seed: int) -> list[Syntax]:
    """The names of members, no two in one function, and none in a test."""
    by_function: dict[Syntax, list[Syntax]] = {}
    for node in (node for file in source_files(root) if not _TESTS.search(file.path) for node in nodes_of(file)):
        if node.type in _MEMBERS and (name := node.children[-1]).line_before.endswith(".") and name.text.isidentifier():
            is_a_test = any(it.type == "mod_item" and _TESTS.search(it.text_in("name")) for it in node.ancestors())
            if (body := _body_around(name)) and not is_a_test:
                by_function.setdefault(body, []).append(name)
    chance = random.Random(seed)
    functions = chance.sample([*by_function.values()], min(count, len(by_function)))
    return sorted(map(chance.choice, functions), key=lambda it: (it.file.path, it.start))


def _body_around(name: Syntax) -> Syntax | None:
    """Of the outermost function."""
    bodies = [it.field("body") for it in name.ancestors() if it.type in _FUNCTIONS]
    return bodies[-1] if bodies and bodies[-1] and bodies[-1].start < name.start else None


def _emptied(source: bytes, start: int, end: int, holes: list[Syntax]) -> str:
    """That part of a file, without the bodies of the holes' functions."""
    kept = []
    for body in filter(None, map(_body_around, holes)):
        if start <= body.start < end:
            kept += [source[start : body.start], b"{}"]
            start = body.end
    return b"".join([*kept, source[start:end]]).decode()


def _cut_at(name: Syntax, others: list[Syntax]) -> CursorContext:
    """The file as its author had it at the dot, in an editor that closes brackets."""
    file = name.file
    body = _body_around(name)
    assert body
    closers = ""
    for around in (it.node for it in name.ancestors() if body.start <= it.start and it.end <= body.end):
        opener = next((it for it in around.children if it.type in _CLOSERS and it.start_byte < name.start), None)
        if opener and around.children[-1].type == _CLOSERS[opener.type]:
            row = opener.start_point[0]
            closers += f"\n{indentation(file.lines[row])}" * (row + 1 != name.position[0]) + _CLOSERS[opener.type]
    below = closers + _emptied(file.source, body.end, len(file.source), others)
    return CursorContext(file.path, _emptied(file.source, 0, name.start, others), below)


def _row(title: str, outcomes: list[Outcome]) -> str:
    alone = [(it.is_right_alone, 1) for it in outcomes]
    gain = difference([(it.is_right_with_the_list, 1) for it in outcomes], alone)
    listed = percent([(it.is_listed, 1) for it in outcomes])
    wait = 1_000 * statistics.median(it.seconds for it in outcomes)
    return f"| {title} | {len(outcomes)} | {listed:.1f} | {percent(alone):.1f} | {gain} | {wait:.0f} |"
