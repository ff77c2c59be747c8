"""The table of languages. Each has a grammar wheel and a query file of the same name in `queries/`."""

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


PYTHON = Language("python", (".py", ".pyi", ".pyw"), "tree_sitter_python:language", "#")
LANGUAGES = (PYTHON,)

_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower())


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def query_of(language: Language) -> tree_sitter.Query:
    file = resources.files("moorline_indexer.syntax") / "queries" / f"{language.name}.scm"
    return tree_sitter.Query(grammar_of(language), file.read_text(encoding="utf-8"))
