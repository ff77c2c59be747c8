"""Files from the Hugging Face hub. What is on disk is used without touching the network."""

import hashlib
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import cache_home

OnProgress = Callable[[int, int], None]  # bytes done, bytes in all

# A large file's version on the hub is its SHA-256.
_SHA256_DIGITS = 64


class UnavailableError(MoorlineError):
    """The hub cannot be reached, or does not give the file."""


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
                        _download(repository, name, target, on_progress)
            except Exception as error:
                raise _unavailable(repository, error) from error
    return folder


def list_files(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files

    try:
        return list_repo_files(repository)
    except Exception as error:  # the hub client raises the errors of several HTTP libraries
        raise _unavailable(repository, error) from error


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


def _unavailable(repository: str, error: Exception) -> UnavailableError:
    cause = first_line(error.__cause__ or error).partition(" (Request ID")[0]
    return UnavailableError(
        f"{repository} could not be fetched ({cause}). "
        "Check the name, the network and the free disk space, or give the path of a model on this machine."
    )
