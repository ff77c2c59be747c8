"""Settings: their names, their checks, and the order in which their sources win."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, TypeAdapter, ValidationError

from moorline_indexer.spec import DEFAULT_EMBEDDER, DEFAULT_RERANKER, IndexSpec
from moorline_indexer.workspace.paths import real_path
from moorline_indexer.workspace.reading import UnreadableError, decode, read_bytes
from moorline_indexer.workspace.rules import Rules
from moorline_indexer.workspace.secrets import mask_secrets

# Stands in `exclude` for a list that cannot be read, which might cover anything.
UNKNOWN_EXCLUSIONS = "# unknown\n*"
_EAGERNESS_WORDS = {"low": 0.2, "medium": 0.5, "high": 0.8}
# A cloned repository is not trusted, so it may set nothing else, but for `_FOLDERS` that lie inside it.
_WORKSPACE_MAY_SET = frozenset({"threads", "retrieval", "eagerness", "in_comments", "next_edits", "exclude"})
_FOLDERS = frozenset({"environment", "sources"})
_MODELS = frozenset({"model", "ask_model", "embedder", "reranker"})
# `exclude`, with its usual misspellings.
_MEANS_EXCLUDE = re.compile(r"ex[clu]{2,4}[ds]", re.IGNORECASE)


def _printable(text: str) -> str:
    if not (text.strip() and text.isprintable()):
        raise ValueError
    return text.strip()


def _pattern(line: str) -> str:
    """As gitignore spells it: there `./a`, and Windows's `a\\b` and `a\\`, would match nothing."""
    if line == "!":
        raise ValueError
    line = os.path.expanduser(line) if line.startswith("~/") else line
    return re.sub(r"^(!?)\./", r"\1/", re.sub(r"\\(?=[\w.]|\*\*|\*?$)", "/", line))


def _url(text: str) -> str:
    """With no password in it, since a URL is shown in the status and in messages."""
    parts = urlsplit(text)
    is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if not is_sound or "@" in parts.netloc or " " in text or parts.query:
        raise ValueError
    return text.rstrip("/")


def _expect(description: str, **limits: Any) -> Any:
    """The description ends the sentence "Make it …"."""
    return Field(description=description, **limits)


# JavaScript and Lua have one kind of number, and Lua has one kind of empty table.
_WHOLE = BeforeValidator(lambda it: int(it) if isinstance(it, float) and it.is_integer() else it)
_LIST = BeforeValidator(lambda it: () if it == {} else it)
_IN_WORDS = BeforeValidator(lambda it: _EAGERNESS_WORDS.get(it.lower()) if isinstance(it, str) else it)
_Text = Annotated[str, AfterValidator(_printable)]
_Pattern = Annotated[_Text, AfterValidator(_pattern)]
_Url = Annotated[_Text, AfterValidator(_url)]
_Switch = Annotated[StrictBool, _expect("true or false")]
_Model = Annotated[_Text, _expect("a preset's name, a GGUF file, a hub name or a folder")]
_THREADS = _expect("a whole number from 1 to 256, or 0 to go by the number of cores", strict=True, ge=0, le=256)
_LAYERS = _expect("a whole number, or -1 for all layers", strict=True, ge=-1, le=1_000)
_EAGERNESS = _expect("a number from 0 to 1, or low, medium or high", strict=True, ge=0, le=1)


@dataclass(frozen=True)
class Settings:
    """Every setting, with its paths absolute. docs/settings.md says what each means.

    `read_settings` has pydantic check each given value against its annotation, so that one bad value spoils no other.
    """

    model: _Model = ""  # empty: the default, or its stand-in
    threads: Annotated[int, _THREADS, _WHOLE] = 0
    gpu_layers: Annotated[int, _LAYERS, _WHOLE] = -1
    retrieval: _Switch = True
    eagerness: Annotated[float, _EAGERNESS, _IN_WORDS] = 0.5
    # One item for each source of settings, with a pattern to a line.
    exclude: Annotated[tuple[_Pattern, ...], _LIST, _expect('a list of gitignore patterns, such as ["vendor/"]')] = ()
    environment: Annotated[_Text, _expect("an environment's folder, or its interpreter")] = ""
    embedder: Annotated[_Text, _expect("a sentence-transformers model's name or folder")] = DEFAULT_EMBEDDER
    embedder_runtime: Annotated[Literal["auto", "sentence-transformers"], _expect("auto or sentence-transformers")] = (
        "auto"
    )
    reranker: Annotated[_Text, _expect("a cross-encoder's name or folder")] = DEFAULT_RERANKER
    sources: Annotated[tuple[_Text, ...], _LIST, _expect('a list of folders and files, such as ["../wiki"]')] = ()
    ask_model: _Model = ""
    model_url: Annotated[_Url, _expect("a URL with no password in it, such as http://localhost:8080")] = ""
    chroma_url: Annotated[_Url, _expect("a URL with no password in it, such as http://localhost:8000")] = ""
    next_edits: _Switch = True
    automatic: _Switch = True
    in_comments: _Switch = False
    calibrate: _Switch = True

    @property
    def model_choice(self) -> tuple[object, ...]:
        """What a loaded model depends on."""
        return self.model, self.model_url, self.threads, self.gpu_layers

    @property
    def ask_choice(self) -> tuple[object, ...]:
        return self.ask_model, *self.model_choice

    def index_spec(self, root: Path) -> IndexSpec:
        return IndexSpec(root, self.exclude, self.embedder, self.embedder_runtime, self.sources, self.chroma_url)


_ANNOTATIONS = get_type_hints(Settings, include_extras=True)


@dataclass
class Reading:
    """Settings, with one line for each that was passed over."""

    settings: Settings = field(default_factory=Settings)
    errors: list[str] = field(default_factory=list)  # a value or a file makes no sense
    warnings: list[str] = field(default_factory=list)  # a name is unknown, or not this source's to set

    def take(self, name: str, value: Any) -> None:
        """A later value wins, but exclusions add up."""
        if name == "exclude":
            value = tuple(sorted({*self.settings.exclude, "\n".join(value)} - {""}))
        self.settings = replace(self.settings, **{name: value})

    def refuse(self, error: str, *, hides_exclusions: bool) -> None:
        self.errors.append(error)
        if hides_exclusions:
            self.take("exclude", [UNKNOWN_EXCLUSIONS])


def user_file() -> Path:
    return platformdirs.user_config_path("moorline", appauthor=False) / "config.toml"


def workspace_files(root: Path) -> tuple[Path, Path]:
    return root / "pyproject.toml", root / "moorline.toml"


def read_settings(root: Path | None, given: object = None, origin: str = "the editor's settings") -> Reading:
    """Later wins: defaults, the `fallbacks` in what is `given`, the user's file, the workspace's, what is `given`."""
    reading = Reading()
    caller = _Source(given or {}, origin, root or Path.cwd())
    sources = []
    if isinstance(given, Mapping) and "fallbacks" in given:  # an editor's own guesses, such as its chosen interpreter
        sources.append(replace(caller, table=given["fallbacks"] or {}))
        caller = replace(caller, table={name: value for name, value in given.items() if name != "fallbacks"})
    sources += _sources_in(user_file(), reading)
    if root:
        project, own = workspace_files(root)
        for source in _sources_in(project, reading):
            sources.append(_exclusions_of(source) if os.path.lexists(own) else source)
        sources += _sources_in(own, reading)
    for source in (*sources, caller):
        _apply(source, reading, root)
    return reading


@dataclass(frozen=True)
class _Source:
    """A table of settings, and where it comes from."""

    table: object
    origin: str
    base: Path  # where its relative paths start
    is_trusted: bool = True
    text: str = ""  # of its file

    def place_of(self, name: str) -> str:
        """With the line, in a file. In a `pyproject.toml`, other tools have settings of the same names."""
        start = self.text.find("tool.moorline") if self.origin.endswith("pyproject.toml") else 0
        found = re.compile(rf"\b{re.escape(name)}['\"]?\s*=").search(self.text, start)
        line = self.text.count("\n", 0, found.start()) + 1 if found else 0
        return f"{self.origin} (line {line})" if line else self.origin


def _sources_in(file: Path, reading: Reading) -> list[_Source]:
    """A file of our own may have its settings at the top, or under either heading."""
    if not os.path.lexists(file):
        return []
    is_shared = file.name == "pyproject.toml"
    try:
        text = decode(read_bytes(file))
        table = tomllib.loads(text)
    except UnreadableError as error:
        reading.refuse(f"{file} {error}. Mend or remove it.", hides_exclusions=True)
        return []
    except (ValueError, RecursionError) as error:
        if not is_shared or "moorline" in text:
            problem = f"{file} is not valid TOML ({error}). Mend or remove it."
            reading.refuse(problem, hides_exclusions=bool(_MEANS_EXCLUDE.search(text)))
        return []
    tools = table.pop("tool", None)
    tables = [tools.get("moorline", {}) if isinstance(tools, dict) else {}]
    if not is_shared:
        headed = table.pop("moorline", {})
        # A heading that we do not know takes in every line below it.
        strays = [{"exclude": it["exclude"]} for it in table.values() if isinstance(it, dict) and "exclude" in it]
        tables = [table, *strays, headed, *tables]
    return [_Source(it, str(file), file.parent, is_trusted=file == user_file(), text=text) for it in tables]


def _exclusions_of(source: _Source) -> _Source:
    """For a `pyproject.toml` beside a `moorline.toml`, which wins but lifts no exclusion."""
    if not isinstance(source.table, Mapping):
        return source
    return replace(source, table={name: value for name, value in source.table.items() if _MEANS_EXCLUDE.match(name)})


def _apply(source: _Source, reading: Reading, root: Path | None) -> None:
    if not isinstance(source.table, Mapping):
        problem = f"Moorline's settings in {source.origin} must be a table of names and values."
        reading.refuse(problem, hides_exclusions=bool(_MEANS_EXCLUDE.search(str(source.table))))
        return
    for name, value in source.table.items():
        place = source.place_of(str(name))
        if name not in _ANNOTATIONS:
            _refuse_name(reading, str(name), place)
        elif value is not None and value != "":
            try:
                checked = _located(name, _adapter_for(name).validate_python(value), source.base, root)
            except ValidationError:
                expected = _adapter_for(name).json_schema()["description"]
                problem = f"`{name}` in {place} is {mask_secrets(repr(value)):.60}. Make it {expected}."
                reading.refuse(problem, hides_exclusions=name == "exclude")
                continue
            if source.is_trusted or _workspace_may_set(name, checked, source.base):
                reading.take(name, checked)
            else:
                reading.warnings.append(
                    f"`{name}` in {place} is ignored, because a workspace may not name a model, a URL, a "
                    f"folder outside itself or one that you have git ignore. Set it in {user_file()}."
                )


@cache
def _adapter_for(name: str) -> TypeAdapter[Any]:
    """Built on first use, since most settings are never given."""
    return TypeAdapter(_ANNOTATIONS[name])


def _refuse_name(reading: Reading, name: str, origin: str) -> None:
    problem = f"{name!r:.60} in {origin} is not a setting."
    if _MEANS_EXCLUDE.match(name):
        reading.refuse(f"{problem} Did you mean `exclude`?", hides_exclusions=True)
    elif near := difflib.get_close_matches(name.lower(), _ANNOTATIONS, 1):
        reading.warnings.append(f"{problem} Did you mean `{near[0]}`?")
    else:
        reading.warnings.append(f"{problem} The settings are {', '.join(_ANNOTATIONS)}.")


def _located(name: str, value: object, base: Path, root: Path | None) -> object:
    """Paths are made absolute, since the keeper runs in another folder."""
    if isinstance(value, tuple):
        return tuple(_located(name, item, base, root) for item in value)
    if not isinstance(value, str):
        return value
    if name == "exclude" and root and Path(value).is_relative_to(root):
        return f"{value}\n/{Path(value).relative_to(root).as_posix()}"  # as a pattern, and as a file's full path
    is_path = value.startswith((".", "~")) or value.lower().endswith(".gguf")
    if name in _FOLDERS or (name in _MODELS and is_path):
        path = base / os.path.expanduser(value)
        if name == "environment" and os.path.isfile(path):  # an environment's interpreter is a link out of it
            return str(real_path(path.parent) / path.name)
        return str(real_path(path))
    return value


def _workspace_may_set(name: str, value: Any, root: Path) -> bool:
    if name == "environment":
        return Path(value).is_relative_to(root)
    if name == "sources":
        rules = Rules(root)
        return all(
            path.is_relative_to(root) and not rules.is_ignored_by_user(path.relative_to(root).as_posix())
            for path in map(Path, value)
        )
    return name in _WORKSPACE_MAY_SET
