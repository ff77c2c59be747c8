"""`moorline index`."""

from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, settings_for

# More than this would scroll the result off a terminal.
_PROBLEMS_SHOWN = 20


def run(folder: str | None, *, rebuild: bool, as_json: bool) -> None:
    root = find_root(folder)
    with indexed(root, settings_for(root), vectors=True, scrub=True, rebuild=rebuild) as project:
        progress = project.progress
        skipped = project.skipped
        if as_json:
            terminal.show_json(project.report())
        else:
            for problem in skipped[:_PROBLEMS_SHOWN]:
                terminal.tell(f"Skipped: {problem}")
            if len(skipped) > _PROBLEMS_SHOWN:
                terminal.tell(f"Skipped {len(skipped) - _PROBLEMS_SHOWN:,} more; --json lists them all.")
            terminal.show(
                f"{progress.files:,} files, {progress.chunks:,} chunks, {progress.embedded:,} newly embedded."
            )
    if progress.embedder_failure:
        raise SystemExit(1)
