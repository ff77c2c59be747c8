"""Which import a name brings, and where it is written."""

import pytest

from moorline_server.languages.imports import edits_for
from support.python_names import SITE, VENV, refused, semantics_of

PROJECT = f"""{VENV}#- {SITE}/webkit/__init__.py
from ._app import Server as Server
#- {SITE}/webkit/_app.py
class Server: ...
#- {SITE}/webkit/errors.py
class BadRequest(Exception): ...
class Gone(Exception): ...
#- {SITE}/other/__init__.py
class Gone: ...
def sharpen(): ...
#- {SITE}/numpy/__init__.py
def zeros(): ...
#- shop/__init__.py
#- shop/tax.py
import frames as fr
import webkit
from absent.models import Field, Model as Base
from .money import Price
def add_vat(net): ...
logger = 1
#- shop/money.py
class Price: ...
logger = 1
#- shop/sub/__init__.py
#- legacy/money.py
class Price: ...
#- tests/test_x.py
class Path: ...
"""


@pytest.mark.parametrize(
    ("path", "code", "written", "expected"),
    [
        ("a.py", "x = defaultd$0", "ict(int)", "from collections import defaultdict"),
        ("a.py", "import typing\nx = $0", "Counter()", "from collections import Counter"),
        ("a.py", "def $0", "f(x: Any, p: Path):", "from typing import Any; from pathlib import Path"),
        ("a.py", "def f(p: $0", "Path = None):", "from pathlib import Path"),
        ("a.py", "x: $0", "Path = None", "from pathlib import Path"),
        ("a.py", "x: $0", "Iterable[int] = []", "from collections.abc import Iterable"),
        ("a.py", "@$0", "dataclass", "from dataclasses import dataclass"),
        ("a.py", "x = $0", "chain([], [])", "from itertools import chain"),
        ("a.py", "x = re.comp$0", "ile('a')", "import re"),
        ("a.py", "x = $0", "datetime.now()", "from datetime import datetime"),
        ("a.py", "x = $0", "datetime.timedelta(1)", "import datetime"),
        ("a.py", "x = $0", "os.path.join('a')", "import os"),
        ("a.py", "x = $0", "urllib.parse.quote('a')", "import urllib.parse"),
        ("a.py", "raise BadRequ$0", "est()", "from webkit.errors import BadRequest"),
        ("a.py", "raise $0", "Gone()", "from webkit.errors import Gone"),
        ("a.py", "x = $0", "Server()", "from webkit import Server"),
        ("a.py", "x = $0", "sharpen()", "from other import sharpen"),
        ("a.py", "x = $0", "np.zeros()", "import numpy as np"),
        ("a.py", "x = $0", "fr.read()", "import frames as fr"),
        (
            "a.py",
            "class A($0",
            "Base): x = Field()",
            "from absent.models import Model as Base; from absent.models import Field",
        ),
        ("a.py", "x = $0", "Price()", "from shop.money import Price"),
        ("a.py", "x = Price($0)", "1", "from shop.money import Price"),
        ("a.py", "x = logger.$0", "info()", ""),
        ("a.py", "from absent import *\nx = $0", "Path()", ""),
        ("shop/a.py", "x = $0", "add_vat(1)", "from .tax import add_vat"),
        ("shop/a.py", "x = $0", "tax.add_vat(1)", "from . import tax"),
        ("shop/a.py", "from shop.money import Price\nx = $0", "add_vat(1)", "from shop.tax import add_vat"),
        ("shop/sub/a.py", "from ..tax import add_vat\nx = $0", "Price()", "from ..money import Price"),
    ],
)
def test_a_name_brings_its_import(root, path, code, written, expected):
    fixture = f"{PROJECT}#- {path}\n{code}\n"
    semantics, statement = semantics_of(root, fixture)
    assert "; ".join(semantics.imports_for(statement, written)) == expected
    assert refused(root, fixture, written) is None


def test_a_name_in_an_unsaved_buffer_is_offered(root):
    semantics, statement = semantics_of(root, "#- a.py\nx = $0\n", {"fresh.py": "class Wheelbarrow: ...\n"})
    assert semantics.importable(statement, "Wheelb", 3) == ["Wheelbarrow"]
    assert semantics.imports_for(statement, "Wheelbarrow()") == ["from fresh import Wheelbarrow"]


@pytest.mark.parametrize(
    ("text", "statements", "expected"),
    [
        ("x = 1\n", "import os", "import os\n\nx = 1\n"),
        ('#!/bin/python\n"""Doc."""\n\nx = 1\n', "import os", '#!/bin/python\n"""Doc."""\n\nimport os\n\nx = 1\n'),
        ('"""Doc.\n\nclass A:\n"""\nimport re\n', "import os", '"""Doc.\n\nclass A:\n"""\nimport os\nimport re\n'),
        ("from os import sep, path\n", "from os import path", "from os import sep, path\n"),
        ("from a import B, d  # why\n", "from a import c;from a import A", "from a import A, B, c, d  # why\n"),
        (
            "from a import (\n    b,  # why\n    d\n)\n",
            "from a import e",
            "from a import (\n    b,  # why\n    d,\n    e,\n)\n",
        ),
        (f"from a import {'b' * 72}\n", "from a import cc", f"from a import (\n    {'b' * 72},\n    cc,\n)\n"),
        (
            "from a import b\nfrom a import d\n",
            "from a import c",
            "from a import b\nfrom a import c\nfrom a import d\n",
        ),
        ("from a import *\n", "from a import c", "from a import *\nfrom a import c\n"),
        (
            "import sys\n\nimport lib\n",
            "from .a import b;import os",
            "import os\nimport sys\n\nimport lib\n\nfrom .a import b\n",
        ),
        (
            "import lib\n\nfrom shop import z\n",
            "from shop.a import b",
            "import lib\n\nfrom shop import z\nfrom shop.a import b\n",
        ),
        ("from __future__ import annotations\n", "import os", "from __future__ import annotations\n\nimport os\n"),
        (
            "import os\nif os:\n    from a import b\n",
            "from a import c",
            "import os\nfrom a import c\nif os:\n    from a import b\n",
        ),
        ("import os\n", "os.remove('a')", "import os\n"),
    ],
)
def test_an_import_is_written_as_the_files_others_are(text, statements, expected):
    lines = text.splitlines(keepends=True)
    for edit in reversed(edits_for("shop/cart.py", text, statements.split(";"))):
        lines[edit.start : edit.end] = [edit.text]
    assert "".join(lines) == expected
