"""Keep credentials out of the index: whole files by name, and secret-shaped values in any text."""

import re
from fnmatch import translate
from functools import lru_cache

MASK = "*"

_SECRET_FILES = (
    ".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd",
    ".git-credentials", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx",
    "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfvars", "*.tfstate", "credentials", "credentials.json",
    "client_secret*.json", "service?account*.json", "secret.y*ml", "secrets.y*ml", "secrets.json", "secrets.toml",
    "kubeconfig", "*.secret", "*.secrets", ".secrets", "*.gpg", "*.asc", ".*_history", ".dockercfg", ".boto", ".s3cfg",
)  # fmt: skip
_SECRET_FILE = re.compile("|".join(map(translate, _SECRET_FILES)), re.IGNORECASE)

_ISSUED_TOKEN = re.compile(
    r"""\b(?=[AeghnprsxSG])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
      | sk-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{12,}
      | xox[abeprs]-[\w-]{10,} | AIza[\w-]{30,} | GOCSPX-[\w-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{50,}
      | eyJ[\w-]{8,4000}\.eyJ[\w-]{8,}\.[\w-]{8,}
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)-----END ", re.DOTALL)
_KEY_MATERIAL = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{8,}|(?<=\\n)[A-Za-z0-9+/=]{8,}")
_URL_PASSWORD = re.compile(r"://[\w.%+-]{0,100}:([!#-&(-.0-?A-Z^-z~]{3,200})@", re.ASCII)
_AUTHORIZATION = re.compile(r"(?:Bearer|Basic) ([\w.+/=-]{16,})", re.ASCII)
_SECRET_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|pwd|credential|(?:api|access|private|signing|auth)[_-]?key)"
_QUOTED_VALUE = re.compile(
    _SECRET_NAME
    + r"""\w{0,30}["']?\]?(?:: ?\w{1,20})? *(?::=|[:=]=?|,) *[rbu]?(["'])((?:(?!\1)[!-\[\]-~]){6,500})\1""",
    re.IGNORECASE | re.ASCII,
)
_BARE_VALUE = re.compile(_SECRET_NAME + r"\w{0,30} *(?:[:=]|is ) *([\w+/=!@#$%^&-]{10,500})(?=\s|$)", re.I | re.ASCII)
# As in YAML, a shell script or a record. Code puts spaces around its `=`, and its types rarely hold digits.
_SETTING = re.compile(
    r"(?im)(?:passw(?:or)?d|passphrase|secret)(?:: +|=)(?!\w*passw)(?=\S*[\d!@#%^&])([\w!@#$%^&*+/=-]{6,200})$"
)
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[a-z]+\d{0,3}|[A-Z]+\d{0,3}|[\W_]+)*+")


def is_secret_file(name: str) -> bool:
    return _SECRET_FILE.match(name) is not None


@lru_cache(maxsize=64)
def mask_secrets(text: str, path: str = "") -> str:
    """The whole text of the file at `path`, with each secret starred out. All else keeps its line and column."""
    spans = [match.span() for match in _ISSUED_TOKEN.finditer(text)]
    spans += [match.span(1) for pattern in (_URL_PASSWORD, _SETTING) for match in pattern.finditer(text)]
    spans += [match.span(1) for match in _AUTHORIZATION.finditer(text) if _looks_random(match[1])]
    spans += [match.span(1) for match in _BARE_VALUE.finditer(text) if _looks_random(match[1])]
    spans += [match.span(2) for match in _QUOTED_VALUE.finditer(text) if _is_secret_literal(match)]
    for key in _PRIVATE_KEY.finditer(text):
        spans += [match.span() for match in _KEY_MATERIAL.finditer(text, *key.span(1))]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            pieces += [text[done:start], MASK * (end - max(start, done))]
            done = end
    return "".join([*pieces, text[done:]])


def _is_secret_literal(match: re.Match[str]) -> bool:
    """Passwords are often plain words, but `TOKEN_FIELD = "access_token"` is a name that code needs."""
    value = match[2]
    if value.startswith(("{", "<", "/", "http")):
        return False
    holds_a_password = re.match(
        r"(?i)(?:passw(?:or)?d|passphrase|secret(?:_?key)?)\b[^,]*$", match[0][: -len(value) - 2]
    )
    return _looks_random(value) or bool(holds_a_password and not re.search("(?i)passw|secret$", value))


def _looks_random(value: str) -> bool:
    """Words switch between letters, digits and cases rarely; generated secrets do so all the time."""
    switches = len(re.findall(r"[a-z](?=[A-Z0-9])|[0-9](?=[A-Za-z])|[A-Z](?=[0-9])", value))
    has_digit = any(character.isdigit() for character in value)
    if has_digit and switches >= 2 and not _PLAIN_WORDS.fullmatch(value):
        return True
    return switches >= max(3, len(value) // (6 if has_digit else 4))
