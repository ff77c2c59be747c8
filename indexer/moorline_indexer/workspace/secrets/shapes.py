"""Find the secrets that need no name: tokens with their issuer's prefix, and passwords in URLs and commands."""

import re
from collections.abc import Iterator

from moorline_indexer.workspace.secrets.values import Finding, Likeness, likeness_of, looks_random

# The prefixes are those that the issuers document. The last two lines are a private key in base64.
_ISSUED = re.compile(
    r"""(?=[a-z][a-z_.2-]|[A-Z][A-Z0Ia-z])(?:\b|(?<=\\n))(?:
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{16,}
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt)-[\w.-]{20,} | dckr_pat_[\w-]{20,}
      | sk-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{12,} | whsec_[A-Za-z0-9+/]{20,}
      | (?:xox[abeprs]|xapp)-[\w-]{10,} | AIza[\w-]{30,} | GOCSPX-[\w-]{20,} | ya29\.[\w.-]{30,}
      | SG\.[\w-]{16,100}\.[\w-]{16,} | (?:shp(?:at|ca|pa|ss)_|do[opr]_v1_|dapi|key-|SK|xkeysib-)[a-f0-9]{32,}\b
      | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{50,} | hv[sb]\.[\w-]{24,} | ATATT3[\w=-]{50,}
      | sq0(?:atp|csp)-[\w-]{20,} | PMAK-[\w-]{50,} | AGE-SECRET-KEY-1[A-Z0-9]{50,}
      | (?<!-)eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}
      | (?:MII[\w+/]{3}IBA(?:AKC|DANBg)|b3BlbnNzaC1rZXktdjE)[\w+/=]{40,}
      | LS0tLS1CRUdJTiB(?:QUklW|SU0EgUFJJ|FQyBQUklW|PUEVO)[\w+/=]{40,}
    )""",
    re.VERBOSE | re.ASCII,
)
# Most newer issuers follow one custom: a short prefix, then a long random run in both cases.
_PREFIXED = re.compile(r"[_-](?<=[a-z0-9][_-])(?<!sha\d{3}-)(?<!sha1-)([A-Za-z0-9]{30,}+)(?![+/=_-])")
_STARTS_PREFIX = re.compile(r"(?<![\w+/-])[a-z]{2,12}(?:[_-][a-z0-9]{1,12}){0,2}[_-]\Z")
# The longest prefix that the pattern above allows.
_MAX_PREFIX = 40
_IN_USER_INFO = r"""[^\s"'`\\/]"""
# What closes a command in a shell is no part of its last argument.
_ARGUMENT = r"""["']?([^\s"'`\\]*[^\s"'`\\);}])"""
_EARLIER = r"(?:[^(),\n]{1,200},\s*)"
_STRING = r"""["']([^\s"'\\]+)["']"""
# Each pattern's one group is the value, and beside it stands what that must look like.
_PLACES = tuple(
    (re.compile(pattern), needs)
    for pattern, needs in (
        (rf"://[\w.%+@${{}}-]{{0,100}}:({_IN_USER_INFO}{{1,200}})@", Likeness.WORD),
        (r"://[\w.%+-]{0,100}:(?!\d+/)([\w+/=-]{1,200})@", Likeness.RANDOM),
        (r"://([\w-]{16,200})@", Likeness.RANDOM),
        (rf":((?:(?!:){_IN_USER_INFO}){{1,200}})@(?:tcp|unix)\(", Likeness.WORD),  # Go's MySQL driver
        (rf"jdbc:oracle:\w+:\w+/({_IN_USER_INFO}{{1,200}})@", Likeness.WORD),
        (r"Bearer +([\w.+/=~-]{12,})", Likeness.RANDOM),
        (r"Basic +([\w+/=]{12,})", Likeness.RANDOM),
        (r"hooks\.slack\.com/\w+/\w+/\w+/([\w/]{16,})", Likeness.RANDOM),
        (r"/api/webhooks/\d+/([\w-]{30,})", Likeness.RANDOM),
        (r":(?<=\d{8}:)(AA[\w-]{33})", Likeness.RANDOM),  # a Telegram bot
        (rf"""curl\b.{{0,200}}? (?:-u|--user)[ =]?["']?[\w.@${{}}-]{{0,100}}:{_ARGUMENT}""", Likeness.WORD),
        (rf"mysql\w{{0,10}} .{{0,200}}?(?<= )-p{_ARGUMENT}", Likeness.WORD),
        (rf"(?:login|sshpass|sqlcmd|mongo(?:sh)?|redis-cli) .{{0,200}}?(?<= )-[pPa] ?{_ARGUMENT}", Likeness.PASSWORD),
        (rf"(?:auth ?= ?|Auth|login|Credentials?|authenticate)\({_EARLIER}{{1,2}}{_STRING}", Likeness.PASSWORD),
        (rf"(?:onnect|onnection|PDO|Sequelize)\({_EARLIER}{{2}}{_STRING}", Likeness.PASSWORD),
    )
)  # fmt: skip


def shaped_secrets(text: str) -> Iterator[Finding]:
    for token in _ISSUED.finditer(text):
        yield Finding(*token.span(), Likeness.UNMISTAKABLE if looks_random(token[0]) else Likeness.WORD)
    for run in _PREFIXED.finditer(text):
        has_both_cases = run[1] not in (run[1].lower(), run[1].upper())
        if has_both_cases and looks_random(run[1]):
            if _STARTS_PREFIX.search(text, max(0, run.start(1) - _MAX_PREFIX), run.start(1)):
                yield Finding(*run.span(1), Likeness.RANDOM)
    for pattern, needs in _PLACES:
        for place in pattern.finditer(text):
            if (likeness := likeness_of(place[1])) >= needs:
                yield Finding(*place.span(1), likeness)
