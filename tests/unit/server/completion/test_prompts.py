"""Budgets, what fills them for each kind of model, and token healing."""

import pytest

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.prompt.builder import PromptBuilder, _title_of
from moorline_server.completion.prompt.token_healing import hold_back
from support.scripted import scripted, suggest
from support.vocabularies import vocabulary

FILLER = "".join(f"value_{number} = compute({number}, total)\n" for number in range(900))
TAX = '#- tax.py\ndef add_vat(net):\n    """Add the tax.\n\n    Rates are in percent.\n    """\n    # rounded\n    return net * 1.2\n'
CALLER = '#- a.py\nfrom tax import add_vat\n\n\ndef gross(net):\n    """Price it.\n\n    Books are exempt.\n    """\n    return add_vat($0\n'


@pytest.mark.parametrize("speed", [170, 500, 5_000])
@pytest.mark.parametrize("explicit", [False, True])
def test_a_prompt_fills_its_budget_and_no_more(root, family, speed, explicit):
    others = "".join(
        f"#- a/long/way/down/m{n}.py\ndef f{n}(total):\n    return compute({n}, total)\n" for n in range(30)
    )
    fixture = f"{others}#- a.py\n{FILLER}x = compute($0\n{FILLER}"
    profile = scripted("", "", family, speed).profile
    budget = profile.tokens_for(profile.explicit if explicit else profile.first)
    assert (
        0.8 * budget < suggest(root, fixture, "", family, explicit=explicit, speed=speed).trace.prompt_tokens <= budget
    )


def test_a_quick_code_model_gets_up_to_8000_tokens_and_a_small_model_no_more_than_it_can_use():
    sizes = {}
    for family, speed in (("qwen", 170), ("qwen", 6_000), ("smollm2", 6_000)):
        profile = scripted("", "", family, speed).profile
        sizes[family, speed] = [profile.tokens_for(it) for it in (profile.first, profile.explicit, profile.full)]
    assert sizes == {
        ("qwen", 170): [160, 352, 672],
        ("qwen", 6_000): [1_696, 4_320, 8_000],
        ("smollm2", 6_000): [1_024] * 3,
    }


@pytest.mark.parametrize(("family", "is_shown"), [("qwen", True), ("smollm2", False)])
def test_a_code_model_gets_whole_definitions_and_docstrings(root, family, is_shown):
    prompt = suggest(root, TAX + CALLER, "", family).trace.prompt
    assert "def add_vat(net):" in prompt
    assert "Price it." in prompt
    assert [it in prompt for it in ("Rates are in percent.", "# rounded", "Books are exempt.")] == [is_shown] * 3


def test_a_code_model_sees_the_rest_of_the_line_and_a_fair_suffix(root):
    prompt = suggest(root, f"#- a.py\n{FILLER}if any($0):\n{FILLER}", "", explicit=False, speed=170).trace.prompt
    suffix = prompt.partition("<|fim_suffix|>")[2].partition("<|fim_middle|>")[0]
    assert suffix.startswith("):\nvalue_0")
    assert len(vocabulary("qwen")[0].encode(suffix)) >= 30


def test_a_long_string_above_the_cursor_keeps_its_closing_quotes(root, family):
    prompt = suggest(root, '#- a.py\nq = """\nSELECT 1\nFROM t\n"""\nx = $0\n', "", family).trace.prompt
    assert prompt.count('"""') == 2


def test_closers_that_the_editor_adds_cost_no_prefill():
    loaded, context = scripted("", ""), CursorContext("a.py", "x = 1\ny = ", "\nz = 3\n")
    builder = PromptBuilder(loaded.model, loaded.profile, "work")
    layout = builder.lay_out(context, None, 400)
    assert builder.follow(layout, CursorContext("a.py", 'x = 1\ny = f(\n    g("', '")\n)\nz = 3\n')) is layout
    assert builder.follow(layout, CursorContext("a.py", "x = 1\ny = ", "\nz = 4\n")) is not layout


@pytest.mark.parametrize(
    "line", ["        outbox.enqueue_letter(user.email, self._cc)\n", '\t\tif (a["k"] == "日本語") {\n']
)
def test_a_prompt_ends_where_the_finished_line_would_be_split(family, line):
    tokenizer = vocabulary(family)[0]
    whole = tokenizer.encode(line)
    for cursor in range(len(line) - len(line.lstrip()), len(line)):
        tokens, pending = hold_back(tokenizer, line[:cursor])
        assert tokens == whole[: len(tokens)], line[:cursor]
        assert tokenizer.spell(tokens) + pending == line[:cursor].encode()


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("/home/ann/.venv/lib/python3.13/site-packages/flask/app.py", "flask/app.py"),
        ("/home/ann/.pyenv/lib/python3.13/json/decoder.py", "json/decoder.py"),
        ("/home/ann/notes.py", "notes.py"),
    ],
)
def test_no_title_tells_of_a_home_folder(path, title):
    assert _title_of(path) == title
