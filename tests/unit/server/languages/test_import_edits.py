"""What holds for the edits that add an import, in every language."""

import pytest

from moorline_server.languages.imports import edits_for

SECRET = "q7Zp0xL2vB9mK4wR8tY1"


@pytest.mark.parametrize(
    ("path", "text", "statement"),
    [
        ("a.py", f'from mail import Letter  # token = "{SECRET}"\n', "from mail import Outbox"),
        ("a.ts", f'import {{ a }} from "./m" // token = "{SECRET}"\n', 'import { b } from "./m"'),
        ("a.go", f'package a\n\nimport "os" // token = "{SECRET}"\n', 'import "fmt"'),
    ],
)
def test_a_line_with_a_secret_is_not_rewritten(path, text, statement):
    [edit] = edits_for(path, text, [statement])
    assert edit.start == edit.end
    assert edit.text.strip() == statement


@pytest.mark.parametrize("password", [SECRET, "*" * len(SECRET)])
def test_a_statement_with_a_secret_or_a_mask_is_not_added(password):
    statements = [f'import {{ b }} from "https://me:{password}@example.org/m.ts"', 'import * as c from "./c"']
    assert [edit.text.strip() for edit in edits_for("a.ts", "b(c)\n", statements)] == statements[1:]


def test_a_language_with_no_folder_gets_none():
    assert edits_for("a.rs", "fn main() {}\n", ["use std::fmt;"]) == []
