"""An editor may ask twice for one import: by the suggestion's command, and for the text that arrived."""

import asyncio
from concurrent.futures import Future
from types import SimpleNamespace

from moorline_server.lsp.imports import add_imports


def test_an_import_is_added_once_though_its_change_comes_after_the_editors_answer():
    document = SimpleNamespace(text="Outbox()\n")
    sent = []

    def apply_edit(params):
        sent.append(lines := params.edit.changes["a"][0].new_text)
        asyncio.get_running_loop().call_later(0.01, setattr, document, "text", lines + document.text)
        (answer := Future()).set_result(None)
        return answer

    async def ask_twice():
        editor = SimpleNamespace(
            editing=asyncio.Lock(),
            documents={"a": document},
            view=lambda _uri: SimpleNamespace(path="a.py", document=document),
            server=SimpleNamespace(workspace_apply_edit=apply_edit),
        )
        await asyncio.gather(*(add_imports(editor, "a", ["from mail import Outbox"]) for _ in range(2)))

    asyncio.run(ask_twice())
    assert [it.strip() for it in sent] == ["from mail import Outbox"]
