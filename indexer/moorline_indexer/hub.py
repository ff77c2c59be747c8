"""Files from the Hugging Face hub. What is on disk is used without touching the network."""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.network import remedy_for
from moorline_indexer.spec import cache_home

OnProgress = Callable[[int, int], None]  # bytes done, bytes in all

# A large file's version on the hub is its SHA-256.
_SHA256_DIGITS = 64
# The waits before a server's error is believed. One of the hub's many servers may fail while the next one answers.
_RETRY_SECONDS = (1, 3)
# No such model, no right to it, or a filter's block. Any other status may be over in a moment.
_REFUSALS = (401, 403, 404, 410, 451)


class UnavailableError(MoorlineError):
    """The hub cannot be reached, or does not give the file."""

    is_refusal = False  # it answered, and said no


def models_home() -> Path:
    return cache_home() / "models"


def folder_of(repository: str) -> Path:
    return models_home() / repository.replace("/", "--")


def fetch(repository: str, names: Sequence[str], on_progress: OnProgress | None = None) -> Path:
    """The folder that holds `names`. A file appears under its name only when it is whole."""
    folder = folder_of(repository)
    for name in names:
        if not (target := folder / name).is_file():
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(folder / "download.lock"):
                    if not target.is_file():
                        _download_patiently(repository, name, target, on_progress)
            except MoorlineError:  # from `on_progress`, which is how a download is cancelled
                raise
            except Exception as error:
                raise _unavailable(repository, error) from error
    return folder


def list_files(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files

    try:
        return list_repo_files(repository)
    except Exception as error:  # the hub client raises the errors of several HTTP libraries
        raise _unavailable(repository, error) from error


def _download_patiently(repository: str, name: str, target: Path, on_progress: OnProgress | None) -> None:
    for seconds in _RETRY_SECONDS:
        try:
            return _download(repository, name, target, on_progress)
        except Exception as error:
            if _status_of(error) < 500:
                raise
        time.sleep(seconds)
    return _download(repository, name, target, on_progress)


def _download(repository: str, name: str, target: Path, on_progress: OnProgress | None) -> None:
    """The hub's own function starts afresh after a break, so the partial file is kept here, under its version."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

    class Bar(tqdm):
        """The hub reports progress only to a bar. This one shows nothing, and passes it on."""

        def __init__(self, *_arguments: Any, **_options: Any) -> None:
            super().__init__(disable=True)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            if on_progress:
                on_progress(file.tell(), size or 0)

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    metadata = get_hf_file_metadata(url := hf_hub_url(repository, name))
    size = metadata.size
    version = re.sub(r"\W", "", metadata.etag or "")
    part = target.with_name(f"{target.name}.{version[:16]}.part")
    with part.open("ab") as file:
        if file.tell() != size:
            http_get(url, file, resume_size=file.tell(), headers=build_hf_headers(), expected_size=size, tqdm_class=Bar)
    with part.open("rb") as whole:
        is_sound = len(version) != _SHA256_DIGITS or hashlib.file_digest(whole, "sha256").hexdigest() == version
    if not is_sound:
        part.unlink()
        raise ValueError(f"{name} arrived damaged")
    part.replace(target)


def _status_of(error: Exception) -> int:
    """The HTTP status behind an error, or 0 if no server answered."""
    return int(getattr(getattr(error, "response", None), "status_code", 0))


def _unavailable(repository: str, error: Exception) -> UnavailableError:
    cause = first_line(error.__cause__ or error).partition(" (Request ID")[0]
    remedy = remedy_for(error) or "Check the name, the network and the free disk space"
    failure = UnavailableError(
        f"{repository} could not be fetched ({cause}). {remedy}, or give the path of a model on this machine."
    )
    failure.is_refusal = _status_of(error) in _REFUSALS
    return failure
