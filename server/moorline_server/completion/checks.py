"""Small pure functions that make a model's text fit the place. Each returns what is left of it."""

import re
from collections.abc import Callable

from moorline_indexer.syntax.lexer import CLOSER_OF
from moorline_server.completion.lexing import indentation
from moorline_server.completion.site import Site

Check = Callable[[str, Site], str]

_CONTROL_TOKEN = re.compile(
    r"<[|\uff5c][\w\u2581]+[|\uff5c]>|<(?:fim[_-]\w+|file_sep|repo_name|filename|endoftext)>|<\|\w*\|?$|<fim_\w*$"
    r"|[\0-\x08\x0b-\x1f\x7f\ufffd]"
)
_CONTINUES_A_BLOCK = re.compile(r"(?:elif|else|except|finally)\b|[)\]}]")
# Lines as short as `)` or `pass` repeat for good reasons.
_TRIVIAL_LINE = 5


def cut_at_control_token(text: str, _site: Site) -> str:
    """A model can spell one out in ordinary pieces."""
    text = text.replace("\r\n", "\n").removesuffix("\r")
    found = _CONTROL_TOKEN.search(text)
    return text[: found.start()] if found else text


def cut_at_masked_secret(text: str, _site: Site) -> str:
    """The stars that stand for a secret in the prompt are not worth copying."""
    found = re.search(r"""(?<=["':=])\*{6}""", text)
    return text[: found.start()] if found else text


def fit_indentation(text: str, site: Site) -> str:
    """Keep the indentation that the user typed, and indent later lines in the file's own unit."""
    first, *others = text.split("\n")
    base = indentation(site.typed + first)
    widths = [len(base.expandtabs(4))]
    if not site.typed.strip() and not site.lexed.inside:
        base = site.typed or _own_indentation(base, site)
        first = base[len(site.typed) :] + first.lstrip(" \t") if first.strip() else ""
    lines = [first]
    for line in others:
        width = len(indentation(line).expandtabs(4))
        if not line.strip() or width < widths[0] or site.lex(site.statement + "\n".join([*lines, ""])).inside:
            lines.append(line if line.strip() else "")
            continue
        widths = [*(outer for outer in widths if outer < width), width]
        lines.append(base + site.indent_unit * (len(widths) - 1) + line.lstrip(" \t"))
    return "\n".join(lines)


def cut_at_block_end(text: str, site: Site) -> str:
    end = block_end(text, site)
    return text if end is None else text[:end]


def block_end(text: str, site: Site) -> int | None:
    """The offset of the line end after which `text` leaves the block that it is in, or that it opens."""
    first, *others = text.split("\n")
    opening = (site.statement + first).partition("\n")[0]
    depth = len(indentation(opening).expandtabs(4))
    has_siblings = site.starts_a_block or not site.opens_a_block(site.statement + first)
    offset = len(first)
    for line in others:
        width, code = len(indentation(line).expandtabs(4)), line.strip()
        if code and not site.lex(site.statement + text[: offset + 1]).inside:
            may_stay = has_siblings or _CONTINUES_A_BLOCK.match(code) or code in ("el", "ex", "fin")
            if width < depth or (width == depth and not may_stay):
                return offset
        offset += len(line) + 1
    return None


def cut_at_repetition(text: str, site: Site) -> str:
    """Stop before a line that is the one below, or that says again what was just written."""
    lines = text.split("\n")
    seen = {site.next_line.strip()}
    for number, line in enumerate([site.typed + lines[0], *lines[1:]]):
        if line.strip() in seen and len(line.strip()) > _TRIVIAL_LINE and lines[number].strip():
            return "\n".join(lines[:number])
        seen.add(line.strip())
    return text


def cut_at_rest_of_line(text: str, site: Site) -> str:
    """Inside a line, write only what is missing before its rest."""
    if not (rest := site.rest.strip()):
        return text
    if site.ends_its_line:
        return text
    text = text.partition("\n")[0]
    starts = (match.start() for match in re.finditer(r"(?<!\w)\w|\W|^", text))
    for start in starts:
        tail = text[start:].strip()
        if tail and (tail.startswith(rest) or (rest.startswith(tail) and not _splits_a_word(rest, len(tail)))):
            if len(site.lex(site.statement + text[:start]).closers) <= len(site.lexed.closers):
                return text[:start] if site.rest[0].isspace() else text[: len(text) - len(text[start:].lstrip())]
    return text


def fit_closers(text: str, site: Site) -> str:
    """Stop before closing a string or a bracket that the text after the cursor closes, or that is not open."""
    before = site.opening
    state = site.lex(before)
    if site.string_is_closed_after:
        ends = (match.start() for match in re.finditer(re.escape(state.inside), text))
        end = next((end for end in ends if not site.lex(before + text[: end + len(state.inside)]).inside), None)
        return text if end is None else text[:end]
    needed = [CLOSER_OF[before[offset]] for offset in state.brackets]
    supplied = site.closers_after
    is_outermost = "".join(reversed(needed)).endswith(supplied)
    kept = min(len(needed), len(supplied)) if is_outermost else len(needed)
    for match in re.finditer(r"[()\[\]{}]", site.lex(before + text).code[len(before) :]):
        if match[0] in CLOSER_OF:
            needed.append(CLOSER_OF[match[0]])
        elif len(needed) <= kept or needed.pop() != match[0]:
            return text[: match.start()]
    return text


def close_what_is_open(text: str, site: Site) -> str:
    """Add the closers of what `text` itself opens."""
    before = site.opening
    old, new = site.lex(before), site.lex(before + text)
    if new.is_in_comment:
        return text
    is_new_string = new.inside and new.inside_from >= len(before)
    text += (
        new.inside if is_new_string or (new.inside and not site.string_is_closed_after and len(old.inside) == 1) else ""
    )
    for offset in reversed(new.brackets):
        if offset >= len(before):
            whole = before + text
            own_line = "\n" + indentation(whole[whole.rfind("\n", 0, offset) + 1 :])
            is_hanging = whole[offset + 1 : offset + 2] == "\n"
            text += (own_line if is_hanging else "") + CLOSER_OF[whole[offset]]
    return text


def is_balanced(text: str, site: Site) -> bool:
    return close_what_is_open(text, site) == text


CHECKS: tuple[Check, ...] = (
    cut_at_control_token,
    cut_at_masked_secret,
    fit_indentation,
    cut_at_block_end,
    cut_at_repetition,
    cut_at_rest_of_line,
    fit_closers,
)


def apply_checks(text: str, site: Site) -> tuple[str, list[str]]:
    """What is left of the text, and the names of the checks that changed it."""
    changes = []
    for check in CHECKS:
        if (checked := check(text, site)).rstrip() != text.rstrip():
            changes.append(check.__name__.replace("_", " "))
        text = checked
    keeps_its_space = text.strip() and site.rest[:1].isalnum()
    return text.rstrip("\n") if keeps_its_space else text.rstrip(), changes


def _own_indentation(written: str, site: Site) -> str:
    """For a line that the user has not indented at all."""
    unit = site.indent_unit
    return written if written == unit * (len(written) // len(unit)) else unit * round(len(written.expandtabs(4)) / 4)


def _splits_a_word(text: str, offset: int) -> bool:
    return re.fullmatch(r"\w\w", text[offset - 1 : offset + 1]) is not None
