"""`moorline tune`."""

import time
from contextlib import closing
from pathlib import Path

from moorline_indexer.errors import MoorlineError
from moorline_server import stats
from moorline_server.cli import terminal
from moorline_server.cli.startup import find_root, indexed, loaded_model, settings_for
from moorline_server.learning.report import figures_of, words_for_tuning
from moorline_server.learning.tuning import LEAST, Tuner
from moorline_server.models.backend import Stop
from moorline_server.session.learner import hidden_code_of

# Left for the last function and the fit, which take a few seconds each; of a very short time, only this share.
_SECONDS_TO_FINISH = 15
_SHARE_TO_FINISH = 0.25


def run(root: str | None, model: str | None, minutes: float, *, as_json: bool) -> None:
    folder = find_root(root)
    settings = settings_for(folder, model=model)
    if not settings.calibrate or not settings.retrieval:
        name = "retrieval" if settings.calibrate else "calibrate"
        raise MoorlineError(f"`{name}` is off, so nothing that is tuned would be used. Switch it on first.")
    if settings.model_url:
        raise MoorlineError("Only a model that runs on this machine can be tuned. Unset `model_url` first.")
    with loaded_model(settings) as loaded:
        started = time.monotonic()
        deadline = started + 60 * minutes - min(_SECONDS_TO_FINISH, _SHARE_TO_FINISH * 60 * minutes)
        with indexed(folder, settings, vectors=False) as project, closing(hidden_code_of(project)) as code:
            tuner = Tuner(loaded, code)
            with terminal.progress() as on_step:
                while tuner.has_more and time.monotonic() < deadline:
                    on_step(f"Tuning {stats.name_of(loaded.name)}", len(tuner.scored), tuner.goal)
                    tuner.gather(Stop())
        if len(tuner.scored) < LEAST:
            result: dict[str, object] = {"tuning": None, "gain_points": 0.0, "summary": _too_little(tuner, folder)}
        else:
            record, gain = tuner.finish(Stop())
            result = {"tuning": figures_of(record), "gain_points": gain, "summary": words_for_tuning(record)}
    if as_json:
        terminal.show_json(
            {"model": stats.name_of(loaded.name), **result, "seconds": round(time.monotonic() - started)}
        )
    else:
        terminal.show(str(result["summary"]))


def _too_little(tuner: Tuner, folder: Path) -> str:
    if tuner.goal < LEAST:
        cause = f"{folder} is too small to learn from: that takes {LEAST} functions of several lines."
        return f"{cause} The weights stay as they are. Tuning in a larger project serves this one too."
    cause = f"There was time for only {len(tuner.scored)} functions, and tuning takes {LEAST}."
    return f"{cause} The weights stay as they are. Give it more --minutes."
