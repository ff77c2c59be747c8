"""What identifies an index, and where it lives."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

# Raise this with any change to the schema, the chunks or the masking: older indexes then rebuild.
FORMAT_VERSION = 1
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ROOT_FILE = "moorline-workspace"


@dataclass(frozen=True)
class IndexSpec:
    """Clients whose specs differ get different indexes and keepers, so they never fight over one."""

    root: Path
    exclude: tuple[str, ...] = ()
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
            "exclude": json.dumps(self.exclude),
            "sources": json.dumps(self.sources),
            "server": _digest(self.chroma_url.encode()),
        }

    @property
    def folder(self) -> Path:
        name = re.sub(r"[^A-Za-z0-9]+", "-", self.root.name)[:40]
        return index_home() / f"{name}-{_digest(os.fsencode(self.root))}" / _digest(json.dumps(self.shape).encode())

    @property
    def catalog_path(self) -> Path:
        return self.folder / "catalog.sqlite"

    def make_folder(self) -> None:
        """The index holds the user's source, so only the user may enter."""
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder.parent / ROOT_FILE).write_bytes(os.fsencode(self.root))

    def to_json(self) -> str:
        return json.dumps({**asdict(self), "root": str(self.root)})

    @classmethod
    def from_json(cls, text: str) -> "IndexSpec":
        fields = json.loads(text)
        lists = {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        return cls(**fields | lists | {"root": Path(fields["root"])})


def cache_home() -> Path:
    return platformdirs.user_cache_path("moorline", appauthor=False)


def index_home() -> Path:
    return Path(os.environ.get("MOORLINE_INDEX_DIR") or cache_home() / "indexes").expanduser().resolve()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
