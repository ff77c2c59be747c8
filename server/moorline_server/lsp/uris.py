"""From an editor's URIs to files."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from moorline_indexer.workspace.paths import real_path


def spelled_file_of(uri: str) -> Path | None:
    """As the editor spells it, without I/O. None for a URI that names no file."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if os.name == "nt":
        path = f"//{parts.netloc}{path}" if parts.netloc else path.lstrip("/")
    return Path(path) if parts.scheme.lower() == "file" and path and "\0" not in path else None


def real_file_of(uri: str) -> Path | None:
    """With links followed, as a project's root is. Reads the disk."""
    try:
        return real_path(file) if (file := spelled_file_of(uri)) else None
    except ValueError:  # the file system has no way to spell it
        return None
