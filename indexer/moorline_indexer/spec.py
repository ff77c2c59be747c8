"""What identifies an index, and where it lives."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

# Raise this with any change to the schema, the chunks or the masking: older indexes then rebuild.
FORMAT_VERSION = 3
# Small enough to run on a laptop's CPU beside the model that completes.
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# Names the workspace whose indexes a folder holds, and marks that folder as ours.
ROOT_FILE = "moorline-workspace"
# The name of an index's folder. Those of format 1 have no number.
_INDEX_NAME = re.compile(r"(?:v(\d+)-)?[0-9a-f]{12}")


@dataclass(frozen=True)
class IndexSpec:
    """A workspace and the settings that shape its index.

    Clients whose specs differ get different indexes and keepers, so they never fight over one.
    """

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
        shape = _digest(json.dumps(self.shape).encode())
        return index_home() / f"{name}-{_digest(os.fsencode(self.root))}" / f"v{FORMAT_VERSION}-{shape}"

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


def outdated_folders() -> list[Path]:
    """Every workspace's indexes of an older format. They cannot be used, and may hold secrets that are now masked."""
    folders = (folder for note in index_home().glob(f"*/{ROOT_FILE}") for folder in note.parent.glob("*"))
    return [it for it in folders if (name := _INDEX_NAME.fullmatch(it.name)) and int(name[1] or 1) < FORMAT_VERSION]


def cache_home() -> Path:
    return platformdirs.user_cache_path("moorline", appauthor=False)


def index_home() -> Path:
    return Path(os.environ.get("MOORLINE_INDEX_DIR") or cache_home() / "indexes").expanduser().resolve()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
