"""What identifies an index, and where it lives."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

# Raise this with any change to the schema, the chunks, the masking or the secret files: older indexes then rebuild.
FORMAT_VERSION = 4
# Small enough to run on a laptop's CPU beside the model that completes.
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Names the workspace whose indexes a folder holds, and marks that folder as ours.
ROOT_FILE = "moorline-workspace"
CATALOG_FILE = "catalog.sqlite"


@dataclass(frozen=True)
class IndexSpec:
    """A workspace and the settings that shape its index.

    Clients whose specs differ get different indexes and keepers, so none sees what only another may read.
    """

    root: Path
    exclude: tuple[str, ...] = ()  # lists of patterns, one to a line
    embedder: str = DEFAULT_EMBEDDER
    embedder_runtime: str = "auto"
    sources: tuple[str, ...] = ()  # absolute
    chroma_url: str = ""

    @property
    def shape(self) -> dict[str, str]:
        """Everything but the root that decides what the index holds."""
        return {
            "format": str(FORMAT_VERSION),
            "embedder": f"{self.embedder} ({self.embedder_runtime})",
            "exclude": _digest(json.dumps(self.exclude).encode()),
            "sources": _digest(json.dumps(self.sources).encode()),
            "server": _digest(self.chroma_url.encode()),
        }

    @property
    def folder(self) -> Path:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.root.name)[:40]
        shape = _digest(json.dumps(self.shape).encode())
        return index_home() / f"{name}-{_digest(os.fsencode(self.root))}" / f"v{FORMAT_VERSION}-{shape}"

    @property
    def catalog_path(self) -> Path:
        return self.folder / CATALOG_FILE

    def make_folder(self) -> None:
        """The index holds the user's source, so only the user may enter."""
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder.parent / ROOT_FILE).write_bytes(os.fsencode(self.root))


def cache_home() -> Path:
    return platformdirs.user_cache_path("moorline", appauthor=False)


def index_home() -> Path:
    return Path(os.environ.get("MOORLINE_INDEX_DIR") or cache_home() / "indexes").expanduser().resolve()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
