"""Find the names that announce a secret, such as `DB_PASS`, `clientSecret` or `jwt.secret.key`."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from moorline_indexer.workspace.secrets.values import Likeness, words_of


class SecretName(NamedTuple):
    """A name in a text, and what a value given to it must look like to be masked."""

    text: str
    start: int
    end: int
    needs: Likeness
    is_vague: bool  # as `key` is, which mostly names something else


# No real name is longer than this on either side of its telling word, and a bound keeps the search linear.
_REACH = 60
# A workspace repeats the same few thousand names. `_REACH` bounds their length, so these take under 2 MB.
_REMEMBERED_NAMES = 4_096
# Matched in lower case, which is several times as quick as ignoring case.
_TELLING = re.compile(rb"(?:pass|pw|psw|psk|secret|token|key|cred|auth|salt|sig|identified by)[\w.-]{0,%d}" % _REACH)
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
# In prose, a name such as "API key" is two words.
_FIRST_WORD = re.compile(r"(?i)\b(?:api|access|private|signing|encryption|master|licen[sc]e) \Z")
# What may follow the telling word and leave its meaning as it is.
_QUALIFIERS = frozenset({
    "value", "val", "str", "string", "text", "plain", "plaintext", "raw", "bytes", "b", "base", "hex", "default",
    "new", "old", "dev", "test", "staging", "prod", "production", "live",
})  # fmt: skip
# With one of these last, a name tells about a secret and holds none.
_DESCRIPTIONS = frozenset({
    "id", "ids", "name", "names", "file", "filename", "path", "dir", "url", "uri", "endpoint", "type", "field", "arn",
    "ref", "pattern", "regex", "re", "format", "chars", "characters", "alphabet", "fingerprint", "algorithm", "version",
})  # fmt: skip
# Each is matched at the end of a name's words, which are joined by spaces. The first that matches decides.
_PASSWORD = re.compile(
    r"(?:passw(?:or)?d|pass ?phrase|passcode|pwd|psw|pswd|secret(?: ?key)?|identified by"
    r"|(?:db|sql|pg|mongo|redis|smtp|mail|ftp|ssh|user|admin|root|proxy|auth|store|require|wifi) ?(?:pass|pw))$"
)
_KEY = re.compile(
    r"(?:\b(?:pass|pw|psk|passwords|secrets)|masterauth"
    r"|(?:api|app|access|account|private|signing|auth|encryption|master|shared|licen[sc]e|client) ?keys?)$"
)
_TOKEN = re.compile(r"(?:token|credential|\bcred|\bauth|authorization)s?$|(?:passw(?:or)?d|secret|api ?key)\b")
_VAGUE = re.compile(r"(?:key|token|credential|\bsalt|\bsig|\bsignature)s?\b")


def secret_names(text: str) -> Iterator[SecretName]:
    for match in _TELLING.finditer(text.encode("ascii", "replace").lower()):
        earliest = max(0, match.start() - _REACH)
        start = earliest + len(text[earliest : match.start()].rstrip(_NAME_CHARACTERS))
        if match[0] == b"key" and (first := _FIRST_WORD.search(text, earliest, start)):
            start = first.start()
        name = text[start : match.end()].rstrip(".-")
        if meaning := _meaning_of(name):
            yield SecretName(name, start, start + len(name), *meaning)


@lru_cache(maxsize=_REMEMBERED_NAMES)
def _meaning_of(name: str) -> tuple[Likeness, bool] | None:
    words = words_of(name)
    if len(words) > 1 and words[-1] in ("equals", "get"):  # `password.equals("…")`
        words.pop()
    while words and (words[-1] in _QUALIFIERS or words[-1].isdigit()):
        words.pop()
    if not words or words[-1] in _DESCRIPTIONS or {"public", "pub", "publishable"} & {*words[-3:]}:
        return None
    spelled = " ".join(words)
    for pattern, needs in ((_PASSWORD, Likeness.WORD), (_KEY, Likeness.PASSWORD), (_TOKEN, Likeness.RANDOM)):
        if pattern.search(spelled):
            return needs, False
    return (Likeness.RANDOM, True) if _VAGUE.search(spelled) else None
