"""One set of weights serves every tokenizer."""

import pytest

from moorline_server.completion.scoring.rescorer import starting_weights
from moorline_server.completion.suggestion import Request
from moorline_server.models.backend import Stop
from moorline_server.models.tokenizer import split_fused
from support.scripted import engine_for
from support.vocabularies import FAMILIES
from support.workspaces import write

USES = "".join(f"def f{n}(box, user):\n    sent = box.send(user.email)\n    return sent\n" for n in range(3))
APP = f"#- a.py\n{USES}def g(box, user):\n    sent = box.send(%s\n"


def drafted(root, typed, writes, family, weights):
    context = write(root, APP % typed)
    return engine_for(root, context, writes, family, weights=weights).suggest(Request(context, True), Stop())


@pytest.mark.parametrize(
    ("piece", "parts"),
    [
        (b".enqueue", (b".", b"enqueue")),
        (b" (user", (b" (", b"user")),
        (b"_letter", (b"_", b"letter")),
        (b"))\n\n", (b"))", b"\n\n")),
        (b" return", (b" return", b"")),
        (b'("', (b'("', b"")),
        (b"\n", (b"\n", b"")),
    ],
)
def test_a_fused_token_is_a_sign_and_what_follows_it(piece, parts):
    assert split_fused(piece) == parts


@pytest.mark.parametrize(("typed", "rest"), [("user$0", ".%s)"), ("user.$0", "%s)"), ("user$0)", ".%s")])
def test_similar_lines_outvote_an_unsure_model_alike_whatever_its_tokens(root, typed, rest):
    writes = {f"{rest % 'name'}\n": 0.7, f"{rest % 'email'}\n": 0.3}
    if typed.endswith(")"):
        writes = {text.replace("\n", ")\n"): weight for text, weight in writes.items()}
    found = [drafted(root, typed, writes, family, starting_weights()) for family in FAMILIES]
    assert ["email" in it.text for it in found] == [True, True]
    assert found[0].trace.confidence == pytest.approx(found[1].trace.confidence, abs=0.05)


def test_a_sure_model_stands_against_every_similar_line(root, family):
    assert drafted(root, "$0", "box, 7)\n", family, starting_weights()).text == "box, 7)"
