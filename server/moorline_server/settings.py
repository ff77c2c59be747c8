"""Settings: their names, their checks, and the order in which their sources win."""

import dataclasses
import difflib
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from moorline_indexer.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, IndexSpec
from moorline_indexer.workspace.paths import real_path
from moorline_indexer.workspace.reading import UnreadableError, decode, read_bytes
from moorline_indexer.workspace.rules import is_valid_pattern
from moorline_indexer.workspace.secrets import mask_secrets

_EAGERNESS_WORDS = {"low": 0.2, "medium": 0.5, "high": 0.8}
# A cloned repository is not trusted, so it may set nothing else, and its folders must lie inside it.
_WORKSPACE_MAY_SET = frozenset(
    {"threads", "retrieval", "eagerness", "in_comments", "next_edits", "exclude", "environment", "sources"}
)
_FOLDERS = frozenset({"environment", "sources"})
_MODELS = frozenset({"model", "ask_model", "embedder", "reranker"})


@dataclass(frozen=True)
class Settings:
    """Every setting, checked and with its paths absolute. docs/settings.md says what each means."""

    model: str = ""  # empty: the default, or its stand-in
    threads: int = 0  # 0: by the number of cores
    gpu_layers: int = -1  # all, where the build has a GPU back end
    retrieval: bool = True
    eagerness: float = 0.5
    exclude: tuple[str, ...] = ()
    environment: str = ""
    embedder: str = DEFAULT_EMBEDDER
    embedder_runtime: str = "auto"
    reranker: str = DEFAULT_RERANKER
    sources: tuple[str, ...] = ()
    ask_model: str = ""
    model_url: str = ""
    chroma_url: str = ""
    next_edits: bool = True
    automatic: bool = True
    in_comments: bool = False
    calibrate: bool = True

    @property
    def model_choice(self) -> tuple[object, ...]:
        """What a loaded model depends on."""
        return self.model, self.model_url, self.threads, self.gpu_layers

    @property
    def ask_choice(self) -> tuple[object, ...]:
        return self.ask_model, *self.model_choice

    def index_spec(self, root: Path) -> IndexSpec:
        return IndexSpec(root, self.exclude, self.embedder, self.embedder_runtime, self.sources, self.chroma_url)


@dataclass
class Reading:
    """Settings, with one line for each that was passed over."""

    settings: Settings = field(default_factory=Settings)
    errors: list[str] = field(default_factory=list)  # a value or a file makes no sense
    warnings: list[str] = field(default_factory=list)  # a name is unknown, or not this source's to set


def user_file() -> Path:
    return platformdirs.user_config_path("moorline", appauthor=False) / "config.toml"


def read_settings(root: Path | None, given: object = None, origin: str = "the editor's settings") -> Reading:
    """Later wins: defaults, the `fallbacks` in what is `given`, the user's file, the workspace's, what is `given`."""
    reading = Reading()
    base = root or Path.cwd()
    if isinstance(given, Mapping) and "fallbacks" in given:  # an editor's own guesses, such as its chosen interpreter
        _apply(reading, given["fallbacks"] or {}, origin, base)
        given = {name: value for name, value in given.items() if name != "fallbacks"}
    _apply(reading, _table(reading, user_file()), str(user_file()), user_file().parent)
    if root:
        own = root / "moorline.toml"
        project = root / "pyproject.toml"
        file = own if os.path.lexists(own) else project
        _apply(reading, _table(reading, file), str(file), root, is_trusted=False)
    _apply(reading, given or {}, origin, base)
    return reading


def _table(reading: Reading, file: Path) -> object:
    if not os.path.lexists(file):
        return {}
    text = ""
    try:
        text = decode(read_bytes(file))
        table = tomllib.loads(text)
    except UnreadableError as error:
        problem = f"{file} {error}. Mend or remove it."
    except (ValueError, RecursionError) as error:
        problem = f"{file} is not valid TOML ({error}). Mend or remove it."
    else:
        tools = table.get("tool")
        nested = tools.get("moorline") if isinstance(tools, dict) else None
        return nested if nested is not None else {} if file.name == "pyproject.toml" else table.get("moorline", table)
    if file.name != "pyproject.toml" or not text or "moorline" in text:
        (reading.errors if text or file.name != "pyproject.toml" else reading.warnings).append(problem)
    return {}


def _apply(reading: Reading, table: object, origin: str, base: Path, *, is_trusted: bool = True) -> None:
    if not isinstance(table, Mapping):
        reading.errors.append(f"Moorline's settings in {origin} must be a table of names and values.")
        return
    for name, value in table.items():
        if name not in _CHECKS:
            near = difflib.get_close_matches(str(name).lower(), _CHECKS, 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The settings are {', '.join(_CHECKS)}."
            reading.warnings.append(f"{name!r:.60} in {origin} is not a setting. {remedy}")
        elif value is not None and value != "":
            check, expected = _CHECKS[name]
            if (checked := check(value)) is None:
                reading.errors.append(f"`{name}` in {origin} is {mask_secrets(repr(value)):.60}. Make it {expected}.")
                continue
            checked = _located(name, checked, base)
            if is_trusted or (name in _WORKSPACE_MAY_SET and (name not in _FOLDERS or _lies_in(checked, base))):
                reading.settings = dataclasses.replace(reading.settings, **{name: checked})  # type: ignore[arg-type]
            else:
                reading.warnings.append(
                    f"`{name}` in {origin} is ignored, because a workspace may not name a model, a URL or a "
                    f"folder outside itself. Set it in {user_file()}."
                )


def _located(name: str, value: object, base: Path) -> object:
    """Paths are made absolute, since the keeper runs in another folder."""
    if isinstance(value, tuple) and name in _FOLDERS:
        return tuple(_located(name, item, base) for item in value)
    if isinstance(value, str):
        is_path = value.startswith((".", "~")) or value.lower().endswith(".gguf")
        if name in _FOLDERS or (name in _MODELS and is_path):
            path = base / os.path.expanduser(value)
            if name == "environment" and os.path.isfile(path):  # an environment's interpreter is a link out of it
                return str(real_path(path.parent) / path.name)
            return str(real_path(path))
    return value


def _lies_in(value: object, root: Path) -> bool:
    return all(Path(str(path)).is_relative_to(root) for path in (value if isinstance(value, tuple) else (value,)))


def _text(value: object) -> str | None:
    return value.strip() if isinstance(value, str) and value.strip() and value.isprintable() else None


def _switch(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def _whole(least: int, most: int) -> Callable[[object], int | None]:
    def check(value: object) -> int | None:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return int(value) if is_number and isinstance(value, int | float) and value in range(least, most + 1) else None

    return check


def _eagerness(value: object) -> float | None:
    if isinstance(value, str):
        return _EAGERNESS_WORDS.get(value.lower())
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1 else None


def _texts(is_valid: Callable[[str], bool]) -> Callable[[object], tuple[str, ...] | None]:
    def check(value: object) -> tuple[str, ...] | None:
        items = [] if value == {} else value  # Lua has one kind of empty table
        is_list = isinstance(items, list | tuple) and all(_text(item) and is_valid(item) for item in items)
        return tuple(items) if is_list and isinstance(items, list | tuple) else None

    return check


def _url(value: object) -> str | None:
    """With no password in it, since a URL is shown in the status and in messages."""
    try:
        parts = urlsplit(text := _text(value) or "")
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return None
    return text.rstrip("/") if is_sound and " " not in text and not parts.query else None


_CHECKS: dict[str, tuple[Callable[[object], object], str]] = {
    "model": (_text, "a preset's name, a GGUF file, a hub name or a folder"),
    "threads": (_whole(0, 256), "a whole number from 1 to 256, or 0 to go by the number of cores"),
    "gpu_layers": (_whole(-1, 1_000), "a whole number, or -1 for all layers"),
    "retrieval": (_switch, "true or false"),
    "next_edits": (_switch, "true or false"),
    "automatic": (_switch, "true or false"),
    "in_comments": (_switch, "true or false"),
    "calibrate": (_switch, "true or false"),
    "eagerness": (_eagerness, "a number from 0 to 1, or low, medium or high"),
    "exclude": (_texts(is_valid_pattern), 'a list of gitignore patterns, such as ["vendor/"]'),
    "environment": (_text, "an environment's folder, or its interpreter"),
    "embedder": (_text, "a sentence-transformers model's name or folder"),
    "embedder_runtime": (
        lambda value: value if value in ("auto", "sentence-transformers") else None,
        "auto or sentence-transformers",
    ),
    "reranker": (_text, "a cross-encoder's name or folder"),
    "sources": (_texts(bool), 'a list of folders and files, such as ["../wiki"]'),
    "ask_model": (_text, "a preset's name, a GGUF file, a hub name or a folder"),
    "model_url": (_url, "a URL with no password in it, such as http://localhost:8080"),
    "chroma_url": (_url, "a URL with no password in it, such as http://localhost:8000"),
}
