"""Find the values that are given to secret names, in any syntax: code, settings, connection strings and prose."""

import re
from collections.abc import Iterator

from moorline_indexer.workspace.secrets.names import SecretName, secret_names
from moorline_indexer.workspace.secrets.values import (
    Finding,
    Likeness,
    holds_random_run,
    likeness_of,
    looks_random,
    words_of,
)

# How far to look around a name on its line.
_NEARBY = 100
# A vague name or a mere mention is weak evidence, and shorter random text is mostly an id or a commit.
_MIN_WEAKLY_NAMED = 12
# Longer than any password or token, and short enough to keep a line of thousands of names quick.
_MAX_BARE_VALUE = 1_000


class _Link:
    """One way to join a name to its value, and what the value must then look like. None: it is not a value there."""

    def __init__(
        self, pattern: str, quoted: Likeness | None, bare: Likeness | None = None, *, is_setting: bool = False
    ) -> None:
        # Every pattern starts after what may close a name: a quote, a bracket or Markdown's stars.
        self.pattern = re.compile(r"""(?:\\*["'`])?(?:\[\d*\]|[\])]|\*\*)?""" + f"(?:{pattern})", re.IGNORECASE)
        self.quoted = quoted
        self.bare = bare
        self.is_setting = is_setting  # in a file of settings, the rest of its line is the value, however that looks


_WORD = Likeness.WORD
_PASSWORD = Likeness.PASSWORD
_RANDOM = Likeness.RANDOM
_SPACE = r"[ \t]{0,80}+"
_BREAK = r"\\?\s{0,200}+"
_TYPE = r"(?:\??:(?:[\w|?. ]|&(?:'static)?|\[[^\]\n]{0,40}\]{1,3}|<[^>\n]{0,40}>){1,50}+| +(?:string|\[\]byte))"
_IS = r"(?::=|=>|<-|[?|:]{0,2}={1,3}|!==?)"
_WRAPPER = rf"(?:new )?[\w.:\[\]]{{0,40}}[(\[{{]{_BREAK}(?:default=)?"
_OWNER = r" (?:for|of|to|on)(?: [\w.@'-]{1,60}){1,5}?"
_VERBS = rf"(?:(?:\s(?:is|was|now|to|be|set|reset|changed|still)){{1,3}}:?|:){_BREAK}"
_LINKS = (
    # password = "…", and with a type, or in brackets on the next line
    _Link(rf"{_TYPE}?{_SPACE}{_IS}{_BREAK}(?:\({_BREAK})?", _WORD),
    # password=…, password: …, ${PASSWORD:-…}
    _Link(rf"{_SPACE}(?:{_IS}|:-(?!\s)|:(?!:))(?:\*\*(?= ))?{_SPACE}", _WORD, _PASSWORD, is_setting=True),
    # name: PASSWORD above value: …, and the same pair in XML, JSON and Terraform
    _Link(
        rf"(?:[,>]|</\w+>| ?\{{(?:\s+(?!default)\w+ +=.*){{0,4}})?{_BREAK}<?[\"']?(?:value|default|string)[\"']?"
        rf"{_SPACE}[:=>]{_SPACE}",
        _WORD, _PASSWORD, is_setting=True,
    ),
    # <password>…</password>
    _Link(rf"(?<![\"'])>{_BREAK}(?:<!\[CDATA\[)?(?=[^<\s]{{1,500}}?\s*(?:</|\]\]>))", None, _WORD),
    _Link(rf"(?: [^<>\n]{{1,80}})?>{_BREAK}(?=[^<\s]{{1,500}}+\s*</)", None, _PASSWORD),
    # password: | above an indented line
    _Link(rf":{_SPACE}[|>][+-]?\n{_SPACE}", None, _PASSWORD, is_setting=True),
    # password = Secret("…"), keys = ["…"], os.getenv("PASSWORD", "…"), set_password("…"), env.PASSWORD || "…"
    _Link(rf"{_TYPE}?{_SPACE}[:=]{{1,2}}{_BREAK}(?:{_WRAPPER})?", _PASSWORD),
    _Link(rf"{_SPACE}(?:(?<!\))[,(]{_BREAK}(?:default=)?|(?:\|\||\?\?|\?:|or){_BREAK})", _PASSWORD),
    # The password is …, --password …, | Password | … |
    _Link(rf"(?:{_VERBS}|{_SPACE}(?:[|\u2013\u2014-] +)?)(?<=\s)", _PASSWORD, _PASSWORD),
    # The password for the database is …
    _Link(rf"{_OWNER}{_VERBS}(?<=\s)", _PASSWORD, _PASSWORD),
)  # fmt: skip

_QUOTED = re.compile(r"""(?:[rbuf]{1,2}|[@LN])?(\\*(?:"{3}|'{3}|["'`]))((?:(?!\1)(?:[^\\\n]|\\.))*+)(\1)?""")
_NEXT_STRING = re.compile(rf"{_SPACE}[+,.]?{_BREAK}(?:\+ )?")
# A bare value ends at a space or a quote, or where the next field of a connection string or the next tag starts.
_BARE = re.compile(r"""(?:(?![;&,](?:[A-Z]?[a-z]{2}|[A-Z]{3})[\w ]{0,30}=|</|\]\]>|-->)[^\s"'`\\])*+""")
_SETTING = re.compile(r"(?:(?![ \t]#|</)[^\n])*+")
# Up to the character after a name that starts its line. A quote before the name must end there.
_STARTS_SETTING = re.compile(r"[ \t]*(?:- |export |ENV |ARG )?(?:[\"']{2}|[^\"'])")
_FIELD_BEFORE = re.compile(r"""(?:\w=[^\s,()=]*[ ;&]+|[?&"']|-D)\Z""")
_EXPRESSION = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::|->)\w+)*(?:[(\[][\w.,()\[\]=*:+-]*)?")
_WORD_NEARBY = re.compile(rf"(?<![\w/.:-])[\w+/=.~@#$%^&*!-]{{{_MIN_WEAKLY_NAMED},}}")


def assigned_secrets(text: str, *, is_settings: bool) -> Iterator[Finding]:
    """In a file of settings a value needs no quotes. Anywhere else, a bare word may be a variable."""
    done = 0
    for name in secret_names(text):
        if name.start < done:
            continue
        if found := next(filter(None, (_values(text, name, link, is_settings) for link in _LINKS)), None):
            done = found[-1].end
        yield from found or _random_words_after(text, name)


def _values(text: str, name: SecretName, link: _Link, is_settings: bool) -> list[Finding]:
    if not (joint := link.pattern.match(text, name.end)):
        return []
    if quoted := _QUOTED.match(text, joint.end()):
        is_choice = text.endswith(('? "', "? '"), 0, name.start)  # hidden ? "password" : "text"
        return [] if link.quoted is None or is_choice else _quoted_values(text, name, quoted, link.quoted)
    if link.bare is None:
        return []
    before = text[max(0, name.start - _NEARBY) : name.start].rpartition("\n")[2]
    if is_settings and link.is_setting and ("\n" in joint[0] or _STARTS_SETTING.fullmatch(before + joint[0][:1])):
        rest = _matched(_SETTING, text, joint.end())
        value = rest.partition(" ")[0] if joint[0] == "=" else rest  # in a shell, a command may follow
        if found := _judge(name, joint.end(), value.rstrip(" \t\\,;"), _WORD):
            return found
    value = _matched(_BARE, text, joint.end()).rstrip(".,;:?)]}>*")
    if not value.isidentifier() and _EXPRESSION.fullmatch(value) and not holds_random_run(value):
        return []
    # As in `host=db password=…`, `--password=…` or `PGPASSWORD=…`, which no code looks like.
    is_field = is_settings or name.text.isupper() or name.text.startswith("--") or _FIELD_BEFORE.search(before)
    return _judge(name, joint.end(), value, _WORD if is_field and joint[0] in ("=", ":-") else link.bare)


def _quoted_values(text: str, name: SecretName, quoted: re.Match[str], needs: Likeness) -> list[Finding]:
    """With the strings that go on from it. An unclosed one is being typed, and backticks may hold a command."""
    value = quoted[2]
    is_between_strings = value.startswith((" ", ",", ")", "]", "}", "+", ";")) and not holds_random_run(value)
    if (is_between_strings and (" " in value or not looks_random(value))) or (
        " " in value and quoted[3] in (None, "`")
    ):
        return []
    found = _judge(name, quoted.start(2), value, needs)
    if found and found[0].likeness is _RANDOM and quoted[3] and re.fullmatch(r"[\w-]+", value):
        found = [found[0]._replace(likeness=Likeness.UNMISTAKABLE)]
    while found and (more := _QUOTED.match(text, quoted.end() + len(_matched(_NEXT_STRING, text, quoted.end())))):
        if not more[3] or " " in more[2] or not looks_random(more[2]):
            break
        found.append(Finding(*more.span(2), _RANDOM))
        quoted = more
    return found


def _judge(name: SecretName, start: int, value: str, needs: Likeness) -> list[Finding]:
    likeness = likeness_of(value)
    if likeness < max(needs, name.needs) or (name.is_vague and len(value) < _MIN_WEAKLY_NAMED):
        return []
    if name.needs is _RANDOM and not _is_generated(value):
        return []
    repeats_the_name = {*words_of(value)} <= {*words_of(name.text)}
    return [] if repeats_the_name else [Finding(start, start + len(value), likeness)]


def _random_words_after(text: str, name: SecretName) -> list[Finding]:
    """For the forms that no link knows: `| API key | staging | … |`."""
    if name.is_vague:
        return []
    line_end = name.end + len(text[name.end : name.end + _NEARBY].partition("\n")[0])
    starts = (word.start() for word in _WORD_NEARBY.finditer(text, name.end, line_end))
    words = filter(None, (_WORD_NEARBY.match(text, start) for start in starts))
    return [Finding(*word.span(), _PASSWORD) for word in words if _is_random_by_itself(word[0])]


def _is_random_by_itself(word: str) -> bool:
    """With nothing that joins it to a name, a rare word or a type such as `MLKEM768X25519Key` must not pass."""
    is_word = re.fullmatch(r"[A-Z]?[a-z_]{,14}\W?|\w*Key", word)
    return not is_word and looks_random(word) and holds_random_run(word)


def _is_generated(value: str) -> bool:
    """Parsers and tokenizers call regular expressions and markup a "token" too."""
    return holds_random_run(value) or not re.search(r"[\\|<\[{]", value)


def _matched(pattern: re.Pattern[str], text: str, start: int) -> str:
    match = pattern.match(text, start, start + _MAX_BARE_VALUE)
    return match[0] if match else ""
