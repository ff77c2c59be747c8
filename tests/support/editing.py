"""A user at an editor, with no protocol between them and the next-edit rules."""

from types import SimpleNamespace

from moorline_server.analysis.edits import line_around, shared_ends
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.session.next_editor import NextEditor
from moorline_server.session.project import Project
from moorline_server.settings import Settings
from support.workspaces import sync, write


class User:
    """Edits a fixture's files in buffers, and never saves."""

    def __init__(self, root, fixture):
        write(root, fixture)
        sync(root).close()
        self.root, self.project, self.counted = root, Project(root, Settings()), []
        self.editor = NextEditor(SimpleNamespace(next_edit=lambda _rule, _path, outcome: self.counted.append(outcome)))
        self.change = None
        self.buffers, self.path, self.cursor = {}, "", 0

    def text(self, path):
        return self.buffers[path] if path in self.buffers else (self.root / path).read_text(encoding="utf-8")

    def set(self, path, text, cursor=0):
        self.editor.record(self.project, path, self.text(path), text)
        self.buffers[path], self.path, self.cursor = text, path, cursor

    def retype(self, path, old, new):
        """Turn the first `old` into `new`: delete what differs, and type the rest key by key."""
        text = self.text(path)
        head, tail = shared_ends(old, new)
        start = text.index(old) + head
        typed, rest = new[head : len(new) - tail], text[start + len(old) - head - tail :]
        for length in range(len(typed) + 1):
            if (now := text[:start] + typed[:length] + rest) != self.text(path):
                self.set(path, now, start + length)

    def ask(self):
        found = self.editor.find(self.project, self.path, self.text(self.path), self.cursor, Snapshot(self.buffers))
        self.change, offer = found.result()
        if offer:
            self.editor.give(self.project, offer)
        return offer

    def plan(self, action=None, sites=()):
        """The change in progress, as `moorline.change` gives it."""
        self.change = self.editor.change(self.project, {}, Snapshot(self.buffers)).result()
        if action:
            self.editor.choose(self.project, self.change.id, action, [site.id for site in sites])
            return self.plan()
        self.editor.give_sites(self.project, self.change)
        return self.change

    def sites(self):
        """Each site that is not done, as `path: its line (state)`."""
        sites = [it for it in (self.plan().sites if self.plan() else ()) if it.state != "done"]
        return [f"{it.path}: {line_around(it.source, it.start)[1].strip()} ({it.state})" for it in sites]

    def apply(self, *states):
        """Apply the sites in these states, with one edit to each file."""
        sites = [it for it in self.plan().sites if it.state in states]
        for path in {it.path for it in sites}:
            text = self.text(path)
            for site in reversed([it for it in sites if it.path == path]):
                text = text[: site.start] + site.text + text[site.end :]
            self.set(path, text)

    def accept(self):
        offer = self.ask()
        self.set(offer.path, offer.result, offer.start + len(offer.text))
        return offer

    def dismiss(self):
        offer = self.ask()
        self.editor.hear(self.editor.last.id, "dismissed")
        return offer

    def accept_all(self):
        """Each offer as `path: its line afterwards`, or for a removed line, `path: -that line`."""
        taken = []
        while self.ask():
            offer = self.accept()
            is_removal = not offer.text and offer.old.endswith("\n")
            row = offer.row + offer.text.startswith("\n")
            line = "-" + offer.old.strip() if is_removal else offer.result.split("\n")[row].strip()
            taken.append(f"{offer.path}: {line}")
            assert len(taken) < 50
        return taken
