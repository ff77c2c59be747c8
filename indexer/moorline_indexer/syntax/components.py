"""The scripts of a Vue or Svelte component, which stand in its markup between `<script>` tags."""

import re
from dataclasses import dataclass

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import Language, language_of, load_from_folder

_JAVASCRIPT = language_of("any.js")
_TSX = language_of("any.tsx")
# Room for the last few versions of each open component.
_MEMO_BYTES = 3_000_000
# A script in a comment or in the page's head is passed over. One that is not closed yet runs to the end.
_SCRIPT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<svelte:head>.*?(?:</svelte:head>|\Z)"""
    r"""|<(?<!["'`]<)script(?P<attributes>(?:\s(?:[^<>"']|"[^"]*"|'[^']*')*+)?)>(?P<code>.*?)(?:</script\s*>|\Z)""",
    re.DOTALL,
)
_IS_TYPED = re.compile(r"""\blang=["']?(?:tsx?|typescript)\b""")


@dataclass(frozen=True)
class Script:
    """The span between a script's tags."""

    start: int
    end: int
    attributes: str

    @property
    def language(self) -> Language:
        return _TSX if _IS_TYPED.search(self.attributes) else _JAVASCRIPT

    @property
    def is_setup(self) -> bool:
        """Vue's `<script setup>`, without which a template sees nothing that a script declares."""
        return re.search(r"\ssetup\b", self.attributes) is not None

    @property
    def is_module(self) -> bool:
        """Svelte's `<script module>` or `context="module"`, which alone can export to other files."""
        return re.search(r"\bmodule\b", self.attributes) is not None


def scripts_in(text: str) -> list[Script]:
    found = (it for it in _SCRIPT.finditer(text) if it["code"] is not None)
    return [Script(*it.span("code"), it["attributes"]) for it in found]


def script_at_end_of(prefix: str) -> Script | None:
    """The script that the start of a component leaves open."""
    return next((it for it in scripts_in(prefix) if it.end == len(prefix)), None)


def script_language(text: str, language: Language) -> Language:
    """What a piece of a file's code is written in: for a component its scripts' language, and otherwise its own."""
    if not language.template:
        return language
    return _TSX if any(it.language is _TSX for it in scripts_in(text)) else _JAVASCRIPT


def only_scripts(text: str) -> str:
    """The text with spaces for all that is not in a script. Every line and column holds."""
    parts = []
    done = 0
    for script in scripts_in(text):
        parts += [_blanked(text[done : script.start]), text[script.start : script.end]]
        done = script.end
    return "".join([*parts, _blanked(text[done:])])


@memoised(_MEMO_BYTES)
def code_of(text: str, language: Language) -> str:
    """A component as one program: its scripts, and each expression of its template as a statement, all in place."""
    return str(load_from_folder(language, language.template)(text).code())


def _blanked(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
