"""What is suggested with no model, and before the model has read its prompt."""

import pytest

from moorline_server.completion.line_state import LineStates
from moorline_server.completion.retrieval.retriever import Retriever
from moorline_server.completion.suggestion import Request
from moorline_server.completion.without_model import suggest_without_model
from moorline_server.languages.workspace import Workspace
from moorline_server.models.backend import Stop
from support.scripted import engine_for, typing_at
from support.workspaces import SHOP, resolver_of, write

APP = "from mail import Outbox\n\n\ndef thank(outbox: Outbox, user):\n    "


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("return outbox.en$0", "queue_letter"),
        ("outbox.en$0", "queue_letter"),
        ("outbox.enqueue_letter(u$0)", "ser.email"),
        ("return outbox.zz$0", ""),
        ("return outbox.en$0queue_letter", ""),
        ("# outbox.en$0", ""),
        ("o$0", ""),
    ],
)
def test_a_name_with_one_match_and_a_repeated_line_need_no_model(root, line, expected):
    write(root, SHOP)
    context = write(root, f"#- app.py\n{APP}{line}\n")
    lines = LineStates(Retriever(Workspace(resolver_of(root))))
    assert suggest_without_model(Request(context, False, keystrokes=typing_at(context)), lines, Stop()).text == expected


def test_a_certain_name_is_published_before_the_model_runs(root, family):
    write(root, SHOP)
    context = write(root, "#- app.py\n" + "".join(f"v{n} = {n}\n" for n in range(60)) + f"{APP}return outbox.en$0\n")
    engine = engine_for(root, context, "queue_letter(user, 1)\n", family)
    seen = []
    request = Request(context, False, keystrokes=typing_at(context))
    engine.suggest(request, Stop(), lambda it: seen.append((it.text, len(engine.loaded.model.batches))))
    assert (seen[0], seen[-1][0]) == (("queue_letter", 0), "queue_letter(user, 1)")
