"""`moorline doctor`: each check says what it found, and what to do if that is a problem."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

from moorline_indexer.errors import MoorlineError
from moorline_indexer.languages.resolver import environments_of
from moorline_indexer.spec import DEFAULT_EMBEDDER
from moorline_server.cli import terminal
from moorline_server.cli.doctor_llama import Finding, examine_llama
from moorline_server.cli.startup import find_root, settings_for
from moorline_server.session.project import Project
from moorline_server.settings import Settings, read_settings, user_file


def run(root: str | None, model: str | None, *, as_json: bool) -> None:
    folder = find_root(root)
    findings = []
    for finding in _examine(folder, model):
        findings.append(finding)
        if not as_json:
            terminal.show(f"{finding.state:8}{finding.check:10}{finding.message}")
    if as_json:
        terminal.show_json([asdict(finding) for finding in findings])
    if any(finding.state == "problem" for finding in findings):
        raise SystemExit(1)


def _examine(root: Path, model: str | None) -> Iterator[Finding]:
    reading = read_settings(root)
    yield from (Finding("settings", "problem", text) for text in reading.errors)
    yield from (Finding("settings", "note", text) for text in reading.warnings)
    if not reading.errors and not reading.warnings:
        yield Finding("settings", "ok", f"Yours go in {user_file()}.")
    settings = settings_for(root, model=model) if model and not reading.errors else reading.settings
    environments = environments_of(root, Path(settings.environment) if settings.environment else None)
    yield from (Finding(it.language, it.status, it.message) for it in environments)
    yield from examine_llama(settings)
    yield _libraries(settings)
    yield from _index(root, settings)


def _libraries(settings: Settings) -> Finding:
    """Looked for and not imported, which would take seconds."""
    if not (missing := [name for name in ("sentence_transformers", "torch") if not find_spec(name)]):
        return Finding("libraries", "note", "sentence-transformers, for `--rerank`, is installed but was not run.")
    is_needed = (settings.embedder, settings.embedder_runtime) != (DEFAULT_EMBEDDER, "auto")
    remedy = "Clear `embedder` and `embedder_runtime`." if is_needed else "Everything else works."
    message = (
        f"{missing[0].replace('_', '-')} is not installed (an Intel Mac cannot have it), "
        f"so `--rerank` does nothing and only the default embedder runs. {remedy}"
    )
    return Finding("libraries", "problem" if is_needed else "note", message)


def _index(root: Path, settings: Settings) -> Iterator[Finding]:
    with Project(root, settings) as project:
        try:
            if project.refusal:
                raise MoorlineError(project.refusal)
            with terminal.progress() as on_step:
                project.wait(vectors=False, on_progress=lambda now: on_step(*now.step))
            assert project.keeper
            progress = project.keeper.wait(
                lambda now: now.has_vectors or bool(now.embedder and now.vectors_waiting), lambda _: None
            )
        except MoorlineError as error:
            yield Finding("index", "problem", str(error))
            return
        yield Finding(
            "index", "ok", f"{progress.files:,} files and {progress.chunks:,} chunks, in {project.spec.folder}."
        )
        if skipped := project.catalog.problems():
            yield Finding("index", "note", f"{len(skipped):,} skipped: {skipped[0]}. `moorline index` lists them.")
    if progress.embedder_failure or progress.sharing_failure:
        yield Finding("vectors", "problem", progress.embedder_failure or progress.sharing_failure)
    elif not progress.has_vectors:
        yield Finding(
            "vectors", "note", f"{progress.vectors_waiting:,} chunks have no vector yet. Run `moorline index`."
        )
    else:
        yield Finding("vectors", "ok", f"Every chunk has one, from {settings.embedder} on {progress.embedder}.")
    if progress.watcher_failure:
        remedy = (
            "Raise fs.inotify.max_user_watches and max_user_instances, or move large ignored folders to the top level."
        )
        yield Finding("watcher", "problem", f"Changes are found by polling ({progress.watcher_failure}). {remedy}")
    else:
        yield Finding("watcher", "ok", "Changes are reported by the system.")
