"""Vue's templates: interpolations, directives, and `v-bind()` in styles."""

import re
from functools import cached_property

from moorline_indexer.languages.typescript.templates.markup import Template

_INTERPOLATION = re.compile(r"\{\{((?:(?!\{\{).)*?)\}\}(?!\})", re.DOTALL)
_DIRECTIVE = re.compile(r"v-|[:@#.]")
_SLOT = re.compile(r"#|v-slot\b|slot-scope$")
_LOOP = re.compile(r"\s*(?P<open>\(?)(?P<names>.*?)(?P<close>\)?)(?<!\s)\s+(?P<word>in|of)\s", re.DOTALL)
# `:[key]="a"` computes its name, and `:title` is short for `:title="title"`.
_COMPUTED_NAME = re.compile(r"\[([^\]]+)\]")
_SHORTHAND = re.compile(r"(?:v-bind)?:(\w+)(?:\.\w+)*")
_BOUND_IN_STYLE = re.compile(r"""v-bind\((["']?)([\w.]+)\1\)""")


class VueTemplate(Template):
    """Finds the code in a `.vue` file."""

    value_signs = '""'

    def _brace(self, start: int) -> None:
        if (found := _INTERPOLATION.match(self._text, start)) and self._statement(*found.span(1)):
            self._at = found.end()

    def _attribute(self, name: re.Match[str], quote: str) -> bool:
        written = name["name"]
        declares = bool(quote and _SLOT.match(written))  # its `let` is written over the attribute's name
        if not declares and (computed := _COMPUTED_NAME.search(self._text, *name.span("name"))):
            self._statement(*computed.span(1))
        if not quote:
            if not name["equals"] and (short := _SHORTHAND.fullmatch(self._text, *name.span("name"))):
                self._statement(*short.span(1))
            return False
        start = self._at
        end = self._skip_to(quote)
        if written == "v-for":
            return self._loop(start, end)
        if declares:
            return bool(self._text[start:end].strip()) and self._statement(start, end, "let ")
        if _DIRECTIVE.match(written) or (written == "ref" and self._fills_a_variable(self._text[start:end])):
            self._statement(start, end)
        return False

    def _raw(self, name: str) -> None:
        start = self._at
        super()._raw(name)
        for bound in _BOUND_IN_STYLE.finditer(self._text, start, self._at) if name == "style" else ():
            self._statement(*bound.span(2))

    def _loop(self, start: int, end: int) -> bool:
        """`(job, index) in jobs` becomes `let [job, index]= jobs`, which gives `job` its type."""
        loop = _LOOP.match(self._text, start, end)
        if not loop or not self._statement(start, end, "let ["):
            return False
        if loop["open"] and loop["close"]:
            self._put(loop.start("open"), " ")
            self._put(loop.start("close"), " ")
        self._put(loop.start("word"), "]=")
        return True

    def _fills_a_variable(self, ref: str) -> bool:
        """`ref="input"` does in a `<script setup>`, unless that asks for the element by the string."""
        return ref.isidentifier() and any(it.is_setup for it in self._scripts) and ref not in self._refs_asked_for

    @cached_property
    def _refs_asked_for(self) -> set[str]:
        return set(re.findall(r"""useTemplateRef\b[^(\n]*\(["'](\w+)""", self._text))
