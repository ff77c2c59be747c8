"""From a model's name to a GGUF file on disk. Only a model that is missing makes this touch the network."""

import contextlib
import difflib
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from moorline_indexer import hub
from moorline_indexer.errors import MoorlineError, first_line
from moorline_server.models.presets import CONVERTED_FILE, PRESETS, Preset
from moorline_server.models.stand_in import StandIn

# What is being done, with the bytes done and the bytes in all, or zeros. It may raise to cancel the work.
OnStep = Callable[[str, int, int], None]

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_CONVERSION_NEEDS = ["config.json", "tokenizer.json"]
# How often a wait for another window looks whether it has been cancelled.
_WAIT_SECONDS = 0.25


@dataclass(frozen=True)
class ModelFile:
    """A GGUF file on this machine, with the name to show for it."""

    name: str
    path: Path
    notice: str = ""  # set if this one stands in for the default
    retry_at: float | None = None  # then, the `time.time()` from which `acquire` tries the default again


def acquire(name: str, on_step: OnStep, role: str = "completion") -> ModelFile:
    """With no name, the default for the role. A model that the user named is never swapped for another."""
    if not name:
        return _default(StandIn(role), on_step)
    if preset := PRESETS.get(name.lower()):
        return ModelFile(preset.name, _preset(preset, on_step))
    path = Path(name)
    if os.path.isdir(path):
        return ModelFile(name, _from_folder(path.resolve(), on_step))
    if os.path.lexists(path):
        return ModelFile(name, _checked(path))
    if _HUB_NAME.fullmatch(name) and not name.lower().endswith(".gguf"):
        return ModelFile(name, _from_hub(name, on_step))
    near = difflib.get_close_matches(name.lower(), PRESETS, 1)
    remedy = f"Did you mean {near[0]}?" if near else f"Give a GGUF file's path or a preset: {', '.join(PRESETS)}."
    raise MoorlineError(f"The model {name} does not exist. {remedy}")


def _default(stand_in: StandIn, on_step: OnStep) -> ModelFile:
    if time.time() >= stand_in.retry_at:
        try:
            file = ModelFile(stand_in.default.name, _preset(stand_in.default, on_step))
        except hub.UnavailableError as error:
            stand_in.note_failure(error)
        else:
            stand_in.forget()
            return file
    try:
        path = _preset(stand_in.preset, on_step)
    except hub.UnavailableError:
        stand_in.forget()  # the network is down, which says nothing about the default
        raise
    return ModelFile(stand_in.preset.name, path, stand_in.notice, stand_in.retry_at or None)


def _preset(preset: Preset, on_step: OnStep) -> Path:
    if not preset.path.is_file():
        files = [preset.file] if preset.file else [*_CONVERSION_NEEDS, "model.safetensors"]
        _fetch(preset.name, preset.repository, files, preset.path, on_step)
    return _checked(preset.path)


def _from_hub(repository: str, on_step: OnStep) -> Path:
    folder = hub.folder_of(repository)
    if on_disk := _best_gguf([file.name for file in folder.glob("*.gguf")]):
        return _checked(folder / on_disk)
    names = hub.list_files(repository)
    chosen = _best_gguf(names)
    weights = [name for name in names if re.fullmatch(r"model[\w-]*\.safetensors", name)]
    if not chosen and not weights:
        raise MoorlineError(f"{repository} holds neither a GGUF file nor safetensors. Choose another model.")
    target = folder / (chosen or CONVERTED_FILE)
    _fetch(repository, repository, [chosen] if chosen else [*_CONVERSION_NEEDS, *weights], target, on_step)
    return _checked(target)


def _from_folder(folder: Path, on_step: OnStep) -> Path:
    if chosen := _best_gguf([file.name for file in folder.glob("*.gguf")]):
        return _checked(folder / chosen)
    stamps = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors")) if file.is_file()]
    if not stamps:
        raise MoorlineError(f"{folder} holds neither a GGUF file nor safetensors. Give a model's folder, or a preset.")
    target = hub.models_home() / f"converted-{hashlib.sha256(ascii(stamps).encode()).hexdigest()[:12]}" / CONVERTED_FILE
    with _alone(folder.name, target, on_step):
        if not target.is_file():
            _convert(folder.name, folder, target, on_step)
    return target


def _fetch(name: str, repository: str, files: list[str], target: Path, on_step: OnStep) -> None:
    with _alone(name, target, on_step):
        if target.is_file():
            return
        on_step(f"Downloading {name}", 0, 0)
        folder = hub.fetch(repository, files, partial(on_step, f"Downloading {name}"))
        if target.is_file():
            return
        from moorline_server.models.convert import ConversionError

        try:
            _convert(name, folder, target, on_step)
        except ConversionError:  # the weights may be damaged, so the next try fetches them afresh
            _remove_weights(folder)
            raise
        _remove_weights(folder)


def _remove_weights(folder: Path) -> None:
    for file in folder.glob("*.safetensors"):
        file.unlink()


def _convert(name: str, folder: Path, target: Path, on_step: OnStep) -> None:
    from moorline_server.models.convert import convert

    on_step(f"Converting {name}", 0, 0)
    convert(folder, target, partial(on_step, f"Converting {name}"))


@contextlib.contextmanager
def _alone(name: str, target: Path, on_step: OnStep) -> Iterator[None]:
    """Of two windows that want one model, the second waits for the first."""
    lock = FileLock(target.parent / "fetch.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_WAIT_SECONDS)
        except Timeout:
            on_step(f"Waiting for another window to fetch {name}", 0, 0)
        except OSError as error:
            cause = f"Models cannot be kept in {hub.models_home()} ({first_line(error)})"
            raise MoorlineError(f"{cause}. Make that folder writable.") from error
    try:
        yield
    finally:
        lock.release()


def _best_gguf(names: list[str]) -> str:
    whole = [name for name in names if name.endswith(".gguf") and "/" not in name and "-of-" not in name]
    return min(whole, key=lambda name: ("q8_0" not in name.lower(), "q4_k_m" not in name.lower(), name), default="")


def _checked(path: Path) -> Path:
    try:
        if path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"GGUF":
                    return path
        cause = "is not a GGUF file"
    except OSError as error:
        cause = f"cannot be read ({first_line(error)})"
    raise MoorlineError(
        f"The model {path} {cause}. Delete it and fetch it again, or choose a preset such as smollm2-135m."
    )
