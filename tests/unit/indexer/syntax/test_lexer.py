import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline_indexer.languages.python.repair import repair
from moorline_indexer.syntax import lexer
from moorline_indexer.syntax.languages import LANGUAGES, PYTHON, language_of
from moorline_indexer.syntax.lexer import lex, multiline_strings


@pytest.mark.parametrize(
    ("path", "text", "code", "closers"),
    [
        ("a.py", 'f("a(b", x  # c)', 'f("   ", x  #   ', ")"),
        ("a.py", 'x = f"a {b[0]:>3} {{c}} {d(', 'x = f"  {b[0]:  }       {d(', ')}"'),
        ("a.py", 'f"{d["k"]}"', 'f"{d[" "]}"', ""),
        ("a.py", 'x = "{a', 'x = "  ', '"'),
        ("a.py", "x = (\nreturn [", "x = (\nreturn [", "]"),
        ("a.ts", "f(`a ${b(", "f(`   {b(", ")}`)"),
        ("a.ts", "s.split(/['(]/, n", "s.split(/    /, n", ")"),
        ("a.tsx", "<p>Don't (", "<p>Don't (", ")"),
        ("a.rs", "fn f<'a>(c: &'a u8) { g('(', ", "fn f<'a>(c: &'a u8) { g(' ', ", ")}"),
        ("a.go", "s := `a\\` + f(", "s := `  ` + f(", ")"),
        ("a.sh", "echo $# 'a\\' # (", "echo $# '  ' #  ", ""),
        ("a.yaml", "a: it's \"b", "a: it's \" ", '"'),
        ("a.sql", "SELECT '(' -- )", "SELECT ' ' --  ", ""),
        ("a.lua", "--[[ a\n( ]] f(", "--[[     ]] f(", ")"),
        ("Makefile", "a: b # c", "a: b #  ", ""),
        ("notes.txt", 'a "b # (c', 'a "b # (c', ")"),
    ],
)
def test_each_language_has_its_own_strings_and_comments(path, text, code, closers):
    lexed = lex(text, language_of(path))
    assert (lexed.code, lexed.closers) == (code, closers)


SIGNS = ['"', "'", '"""', "`", "f", "${", "{", "}", "(", ")", "#", "//", "/*", "*/", "\\", "\n", "\nreturn ", ":", " "]


@given(st.lists(st.sampled_from(SIGNS), max_size=40), st.sampled_from(LANGUAGES))
def test_lexing_in_pieces_gives_what_one_pass_gives(signs, language):
    text = "".join(signs)
    whole = lex(text, language)
    assert len(whole.code) == len(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lexer, "_PIECE_CHARACTERS", 3)
        assert lex(text, language) == whole


def test_a_docstring_stands_alone_and_an_assigned_string_does_not():
    text = 'def f():\n    """One."""\n    q = """\n    a\n    """\n'
    assert list(multiline_strings(text, PYTHON)) == [(range(1, 2), True), (range(2, 5), False)]


def test_repair_closes_an_f_string_from_the_inside_out():
    assert repair('print(f"a {len(b\nx = 1\n') == 'print(f"a {len(b)}")\nx = 1\n'
