"""The table of languages, which is their one registry: how each is spelled and lexed, its grammar, and its folder.

All else that is known of a language lies in its folder, which is loaded from here by name and imported by no one else.
"""

import pkgutil
import posixpath
import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from importlib import resources
from typing import Any

import tree_sitter


class Blocks(Enum):
    """How a language marks the body of a function, a loop or a section."""

    INDENTED = auto()  # a header ends in a colon, and its body is indented
    BRACED = auto()
    OTHER = auto()  # by keywords, by tags, or not at all


class Content(Enum):
    """What a language's files hold, which says where a secret can stand in them."""

    CODE = auto()  # only in strings and comments
    SETTINGS = auto()  # anywhere, since a value needs no quotes
    PROSE = auto()  # anywhere


@dataclass(frozen=True)
class Quote:
    """One kind of string literal. The same sign opens and closes it."""

    sign: str
    is_multiline: bool = False
    has_escapes: bool = True
    interpolation: str = ""  # what starts code inside it, up to the matching bracket


@dataclass(frozen=True, eq=False)
class Language:
    """A row of the table. Without a grammar, its files are indexed as text and have no symbols."""

    name: str
    extensions: tuple[str, ...] = ()
    file_names: tuple[str, ...] = ()  # in lower case, for files that have no extension
    interpreters: tuple[str, ...] = ()  # the programs that its scripts name in a shebang, without a version
    aliases: tuple[str, ...] = ()  # what editors and Markdown fences also call it
    comment: str = ""  # starts a comment that ends with its line
    comment_follows_space: bool = False  # the sign is ordinary inside a word, as in `$#` or `page#top`
    block_comment: tuple[str, str] | None = None
    quotes: tuple[Quote, ...] = ()  # longer signs first
    interpolating_prefix: str = ""  # a pattern for the letters before a quote that let `{` start code
    string_prefix: str = ""  # a pattern for all letters that may stand right before a quote
    opaque: str = ""  # a pattern for other literals in which quotes and brackets mean nothing
    has_heredocs: bool = False  # strings that start with `<<NAME`, which the lexer does not know
    content: Content = Content.CODE
    blocks: Blocks = Blocks.OTHER
    statement_starts: str = ""  # a pattern for words that end any bracket left open above them
    header: str = ""  # a pattern for a line that starts a definition, with its name in the group `class` or `def`
    indent: str = "    "  # one level, where the file itself does not show one
    is_indent_fixed: bool = False  # whatever the file shows: only a tab starts a Makefile's recipe
    grammar: str = ""  # "module:function" of its tree-sitter wheel
    query: str = ""  # the name of its file in its folder's `queries/`, if that is not its own name
    family: str = ""  # those of one family can use each other's definitions
    folder: str = "generic"  # the folder under `languages/`, in each package, that holds all else that is known of it
    has_repair: bool = False  # its folder has a `repair:repair`, which closes what half-written code leaves open
    template: str = ""  # for a component: the "module:class" in its folder that finds the code in its markup
    package_module: str = ""  # a module of this name stands for its folder
    declares_encoding: bool = False  # a comment at the top of a file may name its encoding


_DOUBLE = Quote('"')
_SINGLE = Quote("'")
_RAW_SINGLE = Quote("'", has_escapes=False)
_TRIPLE = Quote('"""', is_multiline=True)
_TRIPLE_SINGLE = Quote("'''", is_multiline=True)
_CHARACTER = r"'(?:[^'\\\n]|\\[^'\n]{1,9}|\\')'"
_REGULAR_EXPRESSION = r"(?:(?<=[(\[!])|(?<=[=,:?&|] ))/(?![/*>\s])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"
_BRACED_HEADER = (
    r"(?=.*\{\s*$)(?!\s*(?:if|for|while|switch|catch|else|do|try|match|return)\b)"
    r"(?:.*?\b(?:class|struct|interface|impl|trait|enum) +(?P<class>\w+)"
    r"|\s*(?:func *\([^)]*\))?[^(]*?(?P<def>\w+) *(?:= *(?:async *)?|<[^(]*>)?\()"
)

_C_LIKE = Language(
    "", comment="//", block_comment=("/*", "*/"), quotes=(_DOUBLE,), opaque=_CHARACTER, blocks=Blocks.BRACED,
    header=_BRACED_HEADER,
)  # fmt: skip
_ECMASCRIPT = replace(
    _C_LIKE,
    quotes=(_DOUBLE, _SINGLE, Quote("`", is_multiline=True, interpolation="${")),
    opaque=_REGULAR_EXPRESSION,
    indent="  ",
    family="js",
    folder="typescript",
)
_HASHED = Language("", comment="#", comment_follows_space=True, quotes=(_DOUBLE, _RAW_SINGLE))
_SETTINGS = replace(_HASHED, content=Content.SETTINGS)
_MARKUP = Language("", block_comment=("<!--", "-->"), quotes=(_DOUBLE,), indent="  ", content=Content.PROSE)
# A script may be JavaScript or TypeScript, with or without JSX. This grammar reads them all.
_COMPONENT = replace(_ECMASCRIPT, grammar="tree_sitter_typescript:language_tsx", query="typescript")

# A component outside its scripts, as a cursor there sees it: it is lexed as markup, and has its scripts' names.
TEMPLATE = replace(_MARKUP, name="html", family=_COMPONENT.family, folder=_COMPONENT.folder)
PLAIN_TEXT = Language("text", content=Content.PROSE)
PYTHON = Language(
    "python", (".py", ".pyi", ".pyw"), aliases=("py",), comment="#", quotes=(_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
    interpolating_prefix=r"(?i:r?[ft]|[ft]r)", string_prefix=r"\w+", blocks=Blocks.INDENTED,
    statement_starts=r"(?:def|class|return|import|raise|try|except|finally|elif|while|with|del|assert|async +def)\b",
    header=r"\s*(?:class +(?P<class>\w+)|(?:async +)?def +(?P<def>\w+))",
    grammar="tree_sitter_python:language", family="python", interpreters=("python", "pypy", "uv"),
    folder="python", has_repair=True, package_module="__init__", declares_encoding=True,
)  # fmt: skip
LANGUAGES = (
    PYTHON,
    replace(_ECMASCRIPT, name="javascript", extensions=(".js", ".jsx", ".mjs", ".cjs"), interpreters=("node", "nodejs"),
            aliases=("js", "jsx", "javascriptreact"), grammar="tree_sitter_javascript:language"),
    replace(_ECMASCRIPT, name="typescript", extensions=(".ts", ".mts", ".cts"), aliases=("ts",),
            interpreters=("deno", "bun", "tsx", "ts-node"),
            grammar="tree_sitter_typescript:language_typescript"),
    replace(_ECMASCRIPT, name="tsx", extensions=(".tsx",), aliases=("typescriptreact",),
            grammar="tree_sitter_typescript:language_tsx", query="typescript"),
    replace(_COMPONENT, name="vue", extensions=(".vue",), template="templates.vue:VueTemplate"),
    replace(_COMPONENT, name="svelte", extensions=(".svelte",), template="templates.svelte:SvelteTemplate"),
    replace(_C_LIKE, name="go", extensions=(".go",), aliases=("golang",), indent="\t",
            quotes=(_DOUBLE, Quote("`", is_multiline=True, has_escapes=False)),
            grammar="tree_sitter_go:language", family="go", folder="go"),
    replace(_C_LIKE, name="rust", extensions=(".rs",), aliases=("rs",), string_prefix="[brc]{1,2}",
            quotes=(Quote('"', is_multiline=True),),
            grammar="tree_sitter_rust:language", family="rust"),
    replace(_C_LIKE, name="java", extensions=(".java",), quotes=(_TRIPLE, _DOUBLE),
            grammar="tree_sitter_java:language", family="java"),
    replace(_C_LIKE, name="c", extensions=(".c",), string_prefix="[LuU]8?",
            grammar="tree_sitter_c:language", family="c"),
    replace(_C_LIKE, name="cpp", extensions=(".cpp", ".cc", ".cxx", ".h", ".hpp", ".hh", ".hxx"), aliases=("c++",),
            string_prefix="[LuUR]8?", grammar="tree_sitter_cpp:language", family="c"),
    replace(_C_LIKE, name="csharp", extensions=(".cs",), aliases=("cs", "c#"), quotes=(_TRIPLE, _DOUBLE),
            grammar="tree_sitter_c_sharp:language", family="csharp"),
    replace(_C_LIKE, name="kotlin", extensions=(".kt", ".kts"), aliases=("kt",),
            grammar="tree_sitter_kotlin:language", family="kotlin",
            quotes=(replace(_TRIPLE, has_escapes=False, interpolation="${"), Quote('"', interpolation="${"))),
    replace(_C_LIKE, name="swift", extensions=(".swift",), opaque="", interpreters=("swift",),
            grammar="tree_sitter_swift:language", family="swift",
            quotes=(replace(_TRIPLE, interpolation="\\("), Quote('"', interpolation="\\("))),
    replace(_C_LIKE, name="php", extensions=(".php",), quotes=(_DOUBLE, _SINGLE), opaque="", interpreters=("php",),
            grammar="tree_sitter_php:language_php", family="php", has_heredocs=True),
    replace(_C_LIKE, name="scala", extensions=(".scala",), quotes=(_TRIPLE, _DOUBLE), string_prefix=r"\w+"),
    replace(_C_LIKE, name="dart", extensions=(".dart",), quotes=(_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _SINGLE),
            opaque="", string_prefix="r", indent="  "),
    replace(_C_LIKE, name="css", extensions=(".css", ".scss", ".less"), aliases=("scss", "less"), comment="",
            quotes=(_DOUBLE, _SINGLE), opaque="", indent="  "),
    replace(_C_LIKE, name="json", extensions=(".json", ".jsonc", ".json5"), aliases=("jsonc",), opaque="", indent="  ",
            content=Content.SETTINGS),
    replace(_SETTINGS, name="shell", extensions=(".sh", ".bash", ".zsh"), file_names=(".bashrc", ".zshrc", ".profile"),
            aliases=("sh", "bash", "zsh", "shellscript"), interpreters=("sh", "bash", "zsh", "dash", "ksh"),
            indent="  ", grammar="tree_sitter_bash:language", family="shell"),
    replace(_HASHED, name="ruby", extensions=(".rb", ".rake"), file_names=("gemfile", "rakefile"), aliases=("rb",),
            quotes=(Quote('"', interpolation="#{"), _SINGLE), indent="  ", interpreters=("ruby",),
            grammar="tree_sitter_ruby:language", family="ruby", has_heredocs=True),
    replace(_SETTINGS, name="yaml", extensions=(".yaml", ".yml"), aliases=("yml",), blocks=Blocks.INDENTED,
            indent="  "),
    replace(_SETTINGS, name="toml", extensions=(".toml",), quotes=(_TRIPLE, _TRIPLE_SINGLE, _DOUBLE, _RAW_SINGLE)),
    replace(_SETTINGS, name="ini", extensions=(".ini", ".cfg", ".conf", ".properties"), aliases=("properties",)),
    replace(_SETTINGS, name="make", extensions=(".mk",), file_names=("makefile", "gnumakefile"), aliases=("makefile",),
            indent="\t", is_indent_fixed=True),
    replace(_SETTINGS, name="dockerfile", extensions=(".dockerfile",), file_names=("dockerfile", "containerfile")),
    replace(_HASHED, name="powershell", extensions=(".ps1",), blocks=Blocks.BRACED, header=_BRACED_HEADER),
    replace(_HASHED, name="terraform", extensions=(".tf", ".hcl"), quotes=(Quote('"', interpolation="${"),),
            blocks=Blocks.BRACED, indent="  "),
    Language("lua", (".lua",), comment="--", block_comment=("--[[", "]]"), quotes=(_DOUBLE, _SINGLE), indent="  ",
             interpreters=("lua", "luajit"), grammar="tree_sitter_lua:language", family="lua"),
    Language("sql", (".sql",), comment="--", block_comment=("/*", "*/"), quotes=(_DOUBLE, _RAW_SINGLE), indent="  "),
    replace(_MARKUP, name="html", extensions=(".html", ".htm")),
    replace(_MARKUP, name="xml", extensions=(".xml", ".xsd", ".csproj", ".plist"), content=Content.SETTINGS),
    replace(_MARKUP, name="markdown", extensions=(".md", ".markdown", ".mdx"), aliases=("md",), quotes=()),
)  # fmt: skip

_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions}
_BY_FILE_NAME = {name: language for language in LANGUAGES for name in language.file_names}
_BY_INTERPRETER = {name: language for language in LANGUAGES for name in language.interpreters}
# The program of `#!/usr/bin/python3.12`, or of `#!/usr/bin/env -S DEBUG=1 node --flag`.
_SHEBANG = re.compile(r"#! *(?:\S*/)?(?:env +(?:-\S+ +|\w+=\S* +)*(?:\S*/)?)?([a-z-]+)[\d.]*(?!\S)")
# Linux reads no more of a shebang than this.
SHEBANG_CHARACTERS = 256


def language_of(path: str, text: str = "") -> Language:
    """By the file's name. `text` is its text, or the start of that, by which a script is known."""
    name = posixpath.basename(path).lower()
    if may_be_script(path) and (shebang := _SHEBANG.match(text, 0, SHEBANG_CHARACTERS)):
        return _BY_INTERPRETER.get(shebang[1], PLAIN_TEXT)
    return _BY_FILE_NAME.get(name) or _BY_EXTENSION.get(posixpath.splitext(name)[1], PLAIN_TEXT)


def may_be_script(path: str) -> bool:
    """Whether only the file's first line can tell its language."""
    name = posixpath.basename(path).lower()
    return not posixpath.splitext(name)[1] and name not in _BY_FILE_NAME


def parsed_language_of(path: str, text: str = "") -> Language | None:
    """The file's language if it has a grammar, which is what makes a file source code to the index."""
    language = language_of(path, text)
    return language if language.grammar else None


def extension_for(name: str) -> str:
    """For a buffer that has no file. Empty for a language that is not in the table."""
    return next((it.extensions[0] for it in LANGUAGES if name.lower() in (it.name, *it.aliases)), "")


def module_path_of(path: str) -> str:
    """A file's path less its extension, or its folder if it stands for that."""
    return posixpath.splitext(path)[0].removesuffix(f"/{language_of(path).package_module}")


def load_from_folder(language: Language, name: str) -> Any:
    """The object that a `module:name` stands for in the language's folder."""
    return pkgutil.resolve_name(f"moorline_indexer.languages.{language.folder}.{name}")


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(language.grammar)())


@cache
def query_of(language: Language) -> tree_sitter.Query:
    folder = resources.files(f"moorline_indexer.languages.{language.folder}")
    file = folder / "queries" / f"{language.query or language.name}.scm"
    return tree_sitter.Query(grammar_of(language), file.read_text(encoding="utf-8"))
