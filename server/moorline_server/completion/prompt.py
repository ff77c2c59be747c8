"""Lay a prompt out once for a place, so that each key typed there only appends tokens to it."""

import re
from dataclasses import dataclass

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.completion.context import Piece, choose_pieces
from moorline_server.completion.lexing import indentation, prose_rows
from moorline_server.completion.ranking import Ranking
from moorline_server.completion.site import Header, Site
from moorline_server.models.backend import Tokenizer, Tokens
from moorline_server.models.templates import Excerpt, Material, Part, PromptTemplate

# Shares of the budget: the most that the open file takes from retrieved code, what the text below the
# cursor gets, and the most that one signature may cost before it is cut down to its names.
_OPEN_FILE_SHARE, _BELOW_SHARE, _SIGNATURE_SHARE = 0.45, 0.15, 0.25
# In a short prompt, the lines just above tell most: up to this many tokens, they get a larger share.
_NEAREST_TOKENS, _NEAREST_SHARE = 90, 0.7
_MAX_ROWS = 400
_MAX_LINE_CHARACTERS = 400
_MAX_TYPED_CHARACTERS = 1_200


@dataclass(frozen=True)
class Layout:
    site: Site  # where it was made
    budget: int
    pieces: tuple[Piece, ...]
    first_row: int  # from here down, the open file is shown without gaps in its code

    @property
    def pieces_from_elsewhere(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.path != self.site.path]

    def suits(self, site: Site) -> bool:
        """Whether the cursor is still in the same function, at or below what is shown, and not far down."""
        old = self.site
        return (
            (site.path, site.function) == (old.path, old.function)
            and min(self.first_row + 1, old.row) <= site.row
            and len(site.before) - len(old.before) < _MAX_TYPED_CHARACTERS
            and site.lines_above[: self.first_row] == old.lines_above[: self.first_row]
        )


@dataclass(frozen=True)
class Prompt:
    tokens: Tokens
    # The end of the typed text, held back because the cursor may be inside a token. What is written starts with it.
    pending: bytes


class Prompter:
    def __init__(self, vocabulary: Tokenizer, prompt_format: PromptTemplate, repository: str) -> None:
        self._vocabulary, self._format, self._repository = vocabulary, prompt_format, repository

    def lay_out(self, site: Site, ranking: Ranking | None, budget: int) -> Layout:
        """Without a ranking, the open file gets the whole budget. It also gets what the pieces leave."""
        title = self._format.title_tokens
        room = budget - title - self._cost(self._below(site, budget) + site.typed[-_MAX_TYPED_CHARACTERS:])
        if ranking is None:
            return Layout(site, budget, (), self._first_row(site, room, budget))
        share = max(room * _OPEN_FILE_SHARE, min(room * _NEAREST_SHARE, _NEAREST_TOKENS))
        first_row = self._first_row(site, int(share), budget)
        headers = {row for header in site.headers for row in range(header.row, header.end_row)}

        def is_shown(path: str, row: int) -> bool:
            return path == site.path and (first_row <= row < site.row or row in headers)

        used = self._cost(self._above(site, first_row, site.row, budget))
        pieces = choose_pieces(ranking, is_shown, room - used, self._cost, title)
        room -= sum(piece.tokens + title for piece in pieces)
        taken = [piece.end_line for piece in pieces if piece.path == site.path and piece.end_line <= first_row]
        return Layout(site, budget, tuple(pieces), max([min(first_row, self._first_row(site, room, budget)), *taken]))

    def render(self, layout: Layout, site: Site, limit: int) -> Prompt:
        """At most `limit` tokens. The split stays where typing began, so the text below it is not read again."""
        has_moved_up = site.lines_above[: layout.site.row] != layout.site.lines_above
        split = site.row if has_moved_up else layout.site.row
        material = Material(
            self._repository,
            [Excerpt(piece.path, piece.text) for piece in layout.pieces],
            site.path,
            self._above(site, layout.first_row, split, layout.budget),
            self._below(site, layout.budget),
            site.comment or "#",
        )
        parts = self._format.parts(material)
        typed = "".join(line + "\n" for line in site.lines_above[split:]) + site.typed[-_MAX_TYPED_CHARACTERS:]
        text = last + typed if isinstance(last := parts[-1], str) else typed
        fixed = self._encode(parts[:-1] if isinstance(last, str) else parts)
        tokens, pending = self._hold_back(text)
        whole = fixed + tokens
        return Prompt(whole[-limit:] or self._vocabulary.encode("\n"), pending)

    def _hold_back(self, text: str) -> tuple[Tokens, bytes]:
        """A space belongs to the word after it, and a word's last letters may belong to a longer token."""
        if text.endswith((" ", "\t")):
            return self._vocabulary.encode(text[:-1]), text[-1:].encode()
        tokens, pieces = self._vocabulary.encode(text), self._vocabulary.pieces
        kept = max(0, len(tokens) - 1)
        while (
            kept
            and len(tokens) - kept < 3
            and pieces[tokens[kept]][:1].islower()
            and pieces[tokens[kept - 1]][-1:].isalpha()
        ):
            kept -= 1
        return tokens[:kept], self._vocabulary.spell(tokens[kept:])

    def _encode(self, parts: list[Part]) -> Tokens:
        encode = self._vocabulary.encode
        return tuple(token for part in parts for token in ((part,) if isinstance(part, int) else encode(part)))

    def _cost(self, text: str) -> int:
        return len(self._vocabulary.encode(text))

    def _first_row(self, site: Site, room: int, budget: int) -> int:
        room -= sum(self._cost(self._header(site, header, budget)) for header in site.headers)
        paid = {row for header in site.headers for row in range(header.row, header.end_row)}
        prose, row = prose_rows(site.lines_above), site.row
        while row > max(0, site.row - _MAX_ROWS):
            if row - 1 not in paid and row - 1 not in prose and (line := site.lines_above[row - 1].strip()):
                room -= self._cost(" " + line[:_MAX_LINE_CHARACTERS]) + 1
                if room < 0 and row < site.row:
                    break
            row -= 1
        return row

    def _above(self, site: Site, first_row: int, end_row: int, budget: int) -> str:
        """The enclosing headers, then the rows from `first_row`. Docstrings cost more than they tell."""
        shown = {row: site.lines_above[row][:_MAX_LINE_CHARACTERS] + "\n" for row in range(first_row, end_row)}
        for row in prose_rows(site.lines_above[:end_row]) if not site.lexed.inside else ():
            shown.pop(row, None)
        for header in site.headers:
            if header.end_row <= end_row:
                shown |= dict.fromkeys(range(header.row, header.end_row), "")
                shown[header.row] = self._header(site, header, budget)
        return mask_secrets("".join(shown[row] for row in sorted(shown)))

    def _header(self, site: Site, header: Header, budget: int) -> str:
        """A definition's first statement, with the first line of the innermost one's docstring."""
        lines = site.lines_above
        text = "".join(line[:_MAX_LINE_CHARACTERS] + "\n" for line in lines[header.row : header.end_row])
        if header.end_row - header.row > 2 and self._cost(text) > _SIGNATURE_SHARE * budget:
            names = re.findall(r"^\s+(\*{0,2}\w+) *[:=,\n]", text, re.MULTILINE)
            text = f"{lines[header.row].rstrip()}{', '.join(names)}{lines[header.end_row - 1].strip()}\n"
        body = "\n".join(lines[header.end_row : header.end_row + 2])
        summary = re.match(r'([ \t]*)r?"""\s*([^\n"]{1,120})', body)
        if summary and header == site.headers[-1] and header.end_row in prose_rows(lines):
            text += f'{summary[1]}"""{summary[2]}"""\n'
        return text

    def _below(self, site: Site, budget: int) -> str:
        """Closers after the cursor are left out, so that an editor adding or typing over them changes nothing."""
        if not self._format.fills_in_the_middle:
            return ""
        text, room = "" if site.ends_its_line else site.rest[:_MAX_LINE_CHARACTERS], budget * _BELOW_SHARE
        for line in site.lines_below[:_MAX_ROWS]:
            room -= self._cost(line[len(indentation(line)) :][:_MAX_LINE_CHARACTERS]) + 1
            if room < 0:
                break
            text += "\n" + line[:_MAX_LINE_CHARACTERS]
        return mask_secrets(text + "\n")
