"""Put the workspace's text into an answer, which is Markdown, so that it is shown as it was typed."""

import re

# A code span, or a run of characters up to the next space or span.
_PIECE = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|([^\s`]+)")
# Markdown acts on these. An underscore inside a word is safe, and so is a bracket that starts no link.
_MARKUP = re.compile(r"[*<\\~]|\]\(|&\w+;|(?<![^\W_])_|_(?![^\W_])")


def code(text: str) -> str:
    """A code span. Its marks are longer than any run of them inside, so the text cannot break out."""
    marks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(marks) > 1)
    return f"{marks}{padding}{' '.join(text.splitlines())}{padding}{marks}"


def as_typed(sentence: str) -> str:
    """The sentence, with a code span around each word that Markdown would change, such as `shop/__init__.py`."""

    def protect(piece: re.Match[str]) -> str:
        word = (piece[2] or "").rstrip(".,;:!?")
        return code(word) + piece[2][len(word) :] if _MARKUP.search(word) else piece[0]

    return _PIECE.sub(protect, sentence)
