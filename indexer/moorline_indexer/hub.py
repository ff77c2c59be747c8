"""Files from the Hugging Face hub. What is on disk is used without touching the network."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from moorline_indexer.errors import MoorlineError, first_line
from moorline_indexer.spec import cache_home

OnProgress = Callable[[int, int], None]  # bytes done, bytes in all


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
        if not (folder / name).is_file():
            _download(repository, name, folder, on_progress)
    return folder


def list_files(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files

    try:
        return list_repo_files(repository)
    except Exception as error:  # the hub client raises the errors of several HTTP libraries
        raise _unavailable(repository, error) from error


def _download(repository: str, name: str, folder: Path, on_progress: OnProgress | None) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *_arguments: Any, **options: Any) -> None:
            self._done, self._size = int(options.get("initial") or 0), int(options.get("total") or 0)
            super().__init__(disable=True)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self._done += int(n or 0)
            if on_progress:
                on_progress(self._done, self._size)

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        hf_hub_download(repository, name, local_dir=folder, tqdm_class=Bar)
    except Exception as error:
        raise _unavailable(repository, error) from error


def _unavailable(repository: str, error: Exception) -> UnavailableError:
    cause = first_line(error.__cause__ or error).partition(" (Request ID")[0]
    return UnavailableError(
        f"{repository} could not be fetched ({cause}). "
        "Check the name, the network and the free disk space, or give the path of a model on this machine."
    )
