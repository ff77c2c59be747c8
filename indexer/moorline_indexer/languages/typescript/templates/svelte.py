"""Svelte's templates: expressions in braces, blocks, directives, and the `$` that reads a store."""

import re

from moorline_indexer.languages.typescript.templates.markup import EXPRESSIONS, Template
from moorline_indexer.syntax.lexer import closing_brace

# Each costs a search to the end of the file. One is a line that is being typed; with more, it is no component.
_MAX_UNCLOSED_BRACES = 8
_BLOCK = "#"  # the name under which open blocks are kept, which no element has
_BLOCK_END = re.compile(r"\{\s*/\w+\s*\}")
# What is written over the keywords that declare names: `{#each jobs as job}` becomes `{let $=jobs ,  job;`.
_LEADS = {
    "#each": "let $=", "#await": "let $=", ":then": "let ", ":catch": "let ",
    "@const": "const ", "#snippet": "function ",
}  # fmt: skip
_KEYWORD = re.compile(r"\s*(?:(:else\s+if|[#:@]\w+)\s?|\.\.\.)?")
_EACH = re.compile(r".*(?P<word>\sas)\s.*?(?:(?P<gap>\s?)\([^()]*(?:\(.*\)[^()]*)?\)\s*)?", re.DOTALL)
_AWAIT = re.compile(r"\s(then|catch)\b")
# The name after these is a function's. After the others it is a variable's, if no value follows.
_APPLIES = re.compile(r"(?:use|transition|in|out|animate):([\w.]+)")
_SHORTHAND = re.compile(r"(?:bind|class|style):(\w+)(?:\|\w+)*")
_RUNE = r"(?:state|derived|effect|props|bindable|inspect|host)(?:\.\w+)?[(<]"
_STORE = re.compile(rf"""\$(?<![\w$."'/]\$)(?!{_RUNE})(?=[^\W\d]\w*+(?!:))|(?<=\.\.\.)\$(?=[^\W\d])""")


class SvelteTemplate(Template):
    """Finds the code in a `.svelte` file."""

    value_signs = "{}"

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._unclosed = 0

    def code(self) -> str:
        """`$count` is a use of `count`."""
        return _STORE.sub(" ", super().code())

    def _brace(self, start: int) -> None:
        if block_end := _BLOCK_END.match(self._text, start):
            self._at = block_end.end()
            self._close(_BLOCK, start)
        elif (end := self._end_of_braces(start)) and (keyword := _KEYWORD.match(self._text, start + 1)):
            self._braces(keyword[1] or "", start, keyword.end(), end)

    def _attribute(self, name: re.Match[str], quote: str) -> bool:
        span = name.span("name")
        if name["name"].startswith("let:"):
            has_alias = self._text.startswith("{", self._at) and (end := self._end_of_braces(name.end()))
            start, end = (name.end() + 1, end) if has_alias else (span[0] + len("let:"), span[1])
            self._statement(start, end, "let ")
        elif used := _APPLIES.match(self._text, *span) or (
            not name["equals"] and _SHORTHAND.fullmatch(self._text, *span)
        ):
            self._statement(*used.span(1))
        while quote and (found := re.compile("[{" + quote + "]").search(self._text, self._at)):
            self._at = found.end()
            if found[0] == quote:
                break
            self._brace(found.start())
        return name["name"].startswith("let:")

    def _end_of_braces(self, start: int) -> int:
        """Read on to the closing brace, and return its offset. 0 if there is none."""
        end = closing_brace(self._text, start, EXPRESSIONS) if self._unclosed < _MAX_UNCLOSED_BRACES else 0
        self._unclosed += not end
        self._at = max(start, end) + 1
        return end

    def _braces(self, keyword: str, opener: int, start: int, end: int) -> None:
        """Write the span that follows a keyword, if there is one. Each branch of a block is a scope of its own."""
        is_kept = bool(self._text[start:end].strip()) and self._statement(start, end, _LEADS.get(keyword, ""))
        if is_kept and keyword == "#each" and (each := _EACH.fullmatch(self._text, start, end)):
            self._put(each.start("word"), " , ")
            self._put(each.start("gap"), ";" if each["gap"] else "")
        if is_kept and keyword == "#await" and (then := _AWAIT.search(self._text, start, end)):
            self._put(then.start(1), ("," if self._text[then.end() : end].strip() else "").ljust(len(then[1])))
        blocks = self._open[_BLOCK]
        if keyword.startswith("#"):
            blocks.append([(end if keyword == "#snippet" else opener, "{")])
        elif keyword.startswith(":") and blocks:
            blocks[-1].append((opener, "}{"))
