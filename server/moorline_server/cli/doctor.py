"""`moorline doctor`: each check says what it found, and what to do if that is a problem."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.cli import terminal
from moorline_server.cli.opening import find_root, loaded_model, settings_for
from moorline_server.models.loading import threads_for
from moorline_server.models.speed import measure
from moorline_server.session.project import Project
from moorline_server.settings import Settings, read_settings, user_file

_REBUILD = (
    "pip install --force-reinstall --no-deps --no-cache-dir --no-binary llama-cpp-python llama-cpp-python==0.3.38"
)
# llama.cpp's name for each feature that decides its speed, with Linux's.
_FEATURES = {"AVX2": "avx2", "FMA": "fma", "AVX512": "avx512f", "NEON": "asimd", "DOTPROD": "asimddp"}


@dataclass(frozen=True)
class Finding:
    check: str
    state: str  # ok, note or problem
    message: str


def run(root: str | None, model: str | None, *, as_json: bool) -> None:
    folder, findings = find_root(root), []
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
    yield _build()
    yield from _model(settings)
    yield from _index(root, settings)


def _build() -> Finding:
    try:
        from moorline_server.models.backends.llama import build_features

        text, has_gpu = build_features()
    except (ImportError, OSError, RuntimeError) as error:
        return Finding("build", "problem", f"llama.cpp could not be loaded ({first_line(error)}). Run: {_REBUILD}")
    built, offered = re.findall(r"(\w+) = 1", text), set[str]()
    with contextlib.suppress(OSError):
        offered = set(Path("/proc/cpuinfo").read_text(errors="replace").split())
    if unused := [name for name, flag in _FEATURES.items() if flag in offered and name not in built]:
        state = "note" if unused == ["AVX512"] else "problem"
        return Finding("build", state, f"llama.cpp does not use this CPU's {', '.join(unused)}. Run: {_REBUILD}")
    return Finding("build", "ok", f"llama.cpp uses {', '.join(built)}{' and a GPU' if has_gpu else ''}.")


def _model(settings: Settings) -> Iterator[Finding]:
    try:
        with loaded_model(settings, tells=False) as loaded:
            pace = loaded.pace if settings.model_url else measure(loaded.model)
            where = f"at {settings.model_url}" if settings.model_url else f"on {threads_for(settings)} threads"
            name = f"{loaded.name} ({loaded.model.template.name})"
            speed = f"{name} reads {pace.tokens_per_second:,.0f} tokens a second {where}."
            remedy = " That is too slow: close other programs, or choose a smaller `model`." * pace.is_too_slow
            yield Finding("model", "problem" if remedy else "ok", speed + remedy)
            yield from (Finding("model", "note", notice) for notice in loaded.notices)
    except MoorlineError as error:
        yield Finding("model", "problem", str(error))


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
