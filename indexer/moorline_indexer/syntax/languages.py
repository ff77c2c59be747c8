"""The table of languages. Each has a grammar wheel and a query file in `queries/`."""

import importlib
import posixpath
from dataclasses import dataclass
from functools import cache
from importlib import resources

import tree_sitter


@dataclass(frozen=True)
class Language:
    name: str
    extensions: tuple[str, ...]
    grammar: str  # "module:function"
    comment: str
    query: str
    family: str  # those of one family can use each other's definitions
    aliases: tuple[str, ...] = ()  # what editors and Markdown fences also call it


PYTHON = Language("python", (".py", ".pyi", ".pyw"), "tree_sitter_python:language", "#", "python", "python", ("py",))
LANGUAGES = (
    PYTHON,
    Language(
        "javascript",
        (".js", ".jsx", ".mjs", ".cjs"),
        "tree_sitter_javascript:language",
        "//",
        "javascript",
        "js",
        ("js", "jsx", "javascriptreact"),
    ),
    Language(
        "typescript",
        (".ts", ".mts", ".cts"),
        "tree_sitter_typescript:language_typescript",
        "//",
        "typescript",
        "js",
        ("ts",),
    ),
    Language("tsx", (".tsx",), "tree_sitter_typescript:language_tsx", "//", "typescript", "js", ("typescriptreact",)),
    Language("go", (".go",), "tree_sitter_go:language", "//", "go", "go", ("golang",)),
    Language("rust", (".rs",), "tree_sitter_rust:language", "//", "rust", "rust", ("rs",)),
    Language("java", (".java",), "tree_sitter_java:language", "//", "java", "java"),
    Language("c", (".c",), "tree_sitter_c:language", "//", "c", "c"),
    Language(
        "cpp",
        (".cpp", ".cc", ".cxx", ".h", ".hpp", ".hh", ".hxx"),
        "tree_sitter_cpp:language",
        "//",
        "cpp",
        "c",
        ("c++",),
    ),
)

_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower())


def extension_for(name: str) -> str:
    """For a buffer that has no file. Empty for a language that is not in the table."""
    return next((it.extensions[0] for it in LANGUAGES if name.lower() in (it.name, *it.aliases)), "")


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def query_of(language: Language) -> tree_sitter.Query:
    file = resources.files("moorline_indexer.syntax") / "queries" / f"{language.query}.scm"
    return tree_sitter.Query(grammar_of(language), file.read_text(encoding="utf-8"))
