"""Check a change against a fixture that marks each of its sites, so that what is not marked must be left out.

`«old→new»` is what the user types. `⟨old→new⟩` is a sure site, `⟨?old→new⟩` an unsure one, and `⟨!old⟩` a manual one.
`⟨old⟩` and `⟨?old⟩` get what the user typed.
"""

import re

from support.editing import User
from support.workspaces import write

_MARK = re.compile(r"(«|⟨[?!]?)([^→»⟩]*)(?:→([^»⟩]*))?[»⟩]")
_STATES = {"⟨?": "unsure", "⟨!": "manual"}


def check_change(root, fixture):
    write(root, fixture)
    marked = {it.relative_to(root).as_posix(): it.read_text(encoding="utf-8") for it in root.rglob("*") if it.is_file()}
    [(path, typed)] = [(path, it) for path, text in marked.items() for it in _MARK.finditer(text) if it[1] == "«"]

    def made(text, *marks):
        return _MARK.sub(lambda it: (typed[3] if it[3] is None else it[3]) if it[1] in marks else it[2], text)

    user = User(root, made(fixture))
    user.set(path, made(marked[path], "«"))
    listed = [
        (path, text.count("\n", 0, it.start()), _STATES[it[1]])
        for path, text in marked.items()
        for it in _MARK.finditer(text)
        if it[1] in _STATES
    ]

    def check_texts(*marks):
        for name, text in marked.items():
            assert user.text(name) == made(text, *marks), f"{name} has become {user.text(name)!r}"

    if user.plan():
        user.apply("sure")
    check_texts("«", "⟨")
    left = [it for it in (user.plan().sites if user.plan() else ()) if it.state != "done"]
    found = [(it.path, it.source.count("\n", 0, it.start), str(it.state)) for it in left]
    assert sorted(found) == sorted(listed), user.sites()
    if left:
        user.apply("unsure")
    check_texts("«", "⟨", "⟨?")
