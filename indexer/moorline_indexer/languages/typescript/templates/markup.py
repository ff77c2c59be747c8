"""What Vue's and Svelte's templates share: tags, and the writing of statements over them.

The markup is blanked, and each expression stays at its line and column, with signs written over the markup beside it:

    <li v-for="job in jobs">{{ title(job) }}</li>
    {     let [job ]= jobs;  ; title(job) ;     }

So one grammar parses the whole file, and a name that the template declares hides the script's, as it does when it runs.
"""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass

from moorline_indexer.syntax.components import only_scripts, scripts_in
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import CLOSER_OF, lex_once

EXPRESSIONS = language_of("any.ts")
_MARKUP = re.compile(r"<!--|<(?P<closing>/)?(?P<tag>[A-Za-z][\w.:-]*)|\{")
_IN_A_TAG = re.compile(r"""(?P<end>/?>|(?=<)|\Z)|\{|(?P<name>[^\s=<>/{"']+)(?P<equals>\s*=\s*)?""")
_ATTRIBUTE = re.compile(r"(?P<directive>(?:v-bind|v-model|bind|class|style|let)?:|\{(?=\w+\}))?(?P<name>[\w-]++)(?!:)")
_UNQUOTED = re.compile(r"[^\s>{]*")
_COMPONENT = re.compile(r"[A-Z][\w.]*|\w+(?:\.\w+)+")
# These hold no markup. The last two are custom blocks of Vue.
_RAW = frozenset({"script", "style", "docs", "i18n"})
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
)
# At the start of a statement these would be a block and a declaration.
_NEEDS_AN_OPERATOR = re.compile(r"\s*(?:\{|(?:async\s+)?function\b)")

Signs = list[tuple[int, str]]  # each with its offset


@dataclass(frozen=True)
class Attribute:
    """The span of an attribute's name, less a directive before it and modifiers after it."""

    start: int
    end: int
    component: int | None  # the offset of the name of the tag, if this may be a prop of it
    value_signs: str  # for a shorthand, whose name is its value too: the two signs around a value that is spelled out


class Template(ABC):
    """One pass over a component's text. Broken markup costs only the expression that it breaks."""

    value_signs: str

    def __init__(self, text: str) -> None:
        self._text = text
        self._scripts = scripts_in(text)
        self._code = list(only_scripts(text))
        self._at = 0
        self.attributes: list[Attribute] = []  # filled by `code`
        # For each open element or block, by its name: the braces of its scope, which are written once it is closed.
        self._open = defaultdict[str, list[Signs]](list)

    def code(self) -> str:
        for script in self._scripts:
            self._put(script.start - 1, ";")
            self._put(script.end, ";")
        while found := _MARKUP.search(self._text, self._at):
            self._at = found.end()
            if found[0] == "<!--":
                self._skip_to("-->")
            elif found["tag"]:
                self._tag(found)
            else:
                self._brace(found.start())
        return "".join(self._code)

    @abstractmethod
    def _brace(self, start: int) -> None:
        """Read on from a `{` that stands in the text, or among a tag's attributes."""

    @abstractmethod
    def _attribute(self, name: re.Match[str], quote: str) -> bool:
        """Read an attribute, and its value if that is quoted. True if it declares names for its element."""

    def _tag(self, tag: re.Match[str]) -> None:
        name = tag["tag"]
        if _COMPONENT.fullmatch(name):
            self._statement(*tag.span("tag"))
        may_be_component = _COMPONENT.fullmatch(name) or "-" in name or name.startswith(("svelte:", "component"))
        declares = self._attributes(tag.start("tag") if may_be_component else None)
        end = self._at - 1
        if not tag["closing"]:
            self._open[name].append([(tag.start(), "{")] if declares else [])
        if tag["closing"] or name in _VOID or self._text.endswith("/>", 0, self._at):
            self._close(name, end)
        elif name in _RAW:
            self._raw(name)

    def _attributes(self, component: int | None) -> bool:
        """Read to the end of a tag. True if it declares names."""
        declares = False
        while found := _IN_A_TAG.search(self._text, self._at):
            self._at = found.end()
            if found["end"] is not None:
                break
            self._note(found, component)
            if not found["name"]:
                self._brace(found.start())
                continue
            quote = self._text[self._at : self._at + 1] if found["equals"] else ""
            quote = quote if quote in ('"', "'") else ""
            self._at += len(quote)
            declares |= self._attribute(found, quote)
            if found["equals"] and not quote and (value := _UNQUOTED.match(self._text, self._at)):
                self._at = value.end()
        return declares

    def _note(self, found: re.Match[str], component: int | None) -> None:
        is_a_value = self._text.endswith("=", 0, found.start())
        if not is_a_value and (name := _ATTRIBUTE.match(self._text, found.start())):
            is_short = name["directive"] and not found["equals"]
            is_a_prop = name["directive"] not in ("class:", "style:", "let:")
            noted = Attribute(
                *name.span("name"), component if is_a_prop else None, self.value_signs if is_short else ""
            )
            self.attributes.append(noted)

    def _raw(self, name: str) -> None:
        self._skip_to(f"</{name}")

    def _close(self, name: str, at: int) -> None:
        signs = self._open[name].pop() if self._open[name] else []
        for offset, sign in [*signs, (at, "}")] if signs else ():
            self._put(offset, sign)

    def _skip_to(self, closer: str) -> int:
        """Returns the offset of the closer, or of the text's end."""
        end = found if (found := self._text.find(closer, self._at)) >= 0 else len(self._text)
        self._at = min(end + len(closer), len(self._text))
        return end

    def _statement(self, start: int, end: int, lead: str = "") -> bool:
        """Keep a span, with `lead` before it. False if its brackets or quotes do not match, and it is left out."""
        written = self._text[start:end]
        lexed = lex_once(written + "\n", EXPRESSIONS)
        is_balanced = all(lexed.code.count(opener) == lexed.code.count(closer) for opener, closer in CLOSER_OF.items())
        if lexed.opened or not is_balanced:
            return False
        lead = lead or ("!" if _NEEDS_AN_OPERATOR.match(written) else ";")
        self._code[start:end] = written
        self._put(start - len(lead), lead)
        self._put(end, ";")
        return True

    def _put(self, start: int, signs: str) -> None:
        """Line ends stay."""
        for at, sign in enumerate(signs, start):
            if 0 <= at < len(self._code) and self._code[at] != "\n":
                self._code[at] = sign
