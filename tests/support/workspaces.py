"""Workspaces written as one text: `#- path` starts a file, and `$0` is the cursor."""

import re
import textwrap

from moorline_indexer.keeper.files import FileSync
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.spec import IndexSpec
from moorline_indexer.store.catalog import Catalog
from moorline_indexer.store.writer import CatalogWriter, prepare_catalog
from moorline_server.analysis.context import CursorContext

SHOP = """
    #- mail.py
    class Outbox:
        def enqueue_letter(self, to, body):
            return (to, body)
    #- notices.py
    from mail import Outbox


    def welcome(outbox: Outbox, user):
        outbox.enqueue_letter(user.email, "Welcome")


    def remind(outbox: Outbox, user):
        outbox.enqueue_letter(user.email, "Reminder")
    #- pay.py
    def reverse_charge(order):
        \"\"\"Refund a customer: give the money for an order back to the card.\"\"\"
        return order.card.credit(order.total)
    #- app.py
    from mail import Outbox


    def thank(outbox: Outbox, user):
        pass
    #- docs/returns.md
    # Handbook

    ## Returns

    Customers may return goods within 45 days of delivery.
"""


def write(root, fixture):
    """Returns the context of the cursor, if there is one."""
    context, parts = None, re.split(r"^#- (.+)\n", textwrap.dedent(fixture).rstrip(" "), flags=re.MULTILINE)
    for path, text in zip(parts[1::2], parts[2::2], strict=True):
        if "$0" in text:
            context = CursorContext(path, *text.split("$0"))
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text.replace("$0", ""), encoding="utf-8")
    return context


def sync(root, paths=("",), **options):
    """Update the catalog in this process, without a keeper or vectors."""
    spec = IndexSpec(root, **options)
    spec.make_folder()
    prepare_catalog(spec)
    writer = CatalogWriter(spec.catalog_path)
    list(FileSync(spec, writer, lambda *_: None).look_at(set(paths)))
    writer.close()
    return Catalog(spec.catalog_path)


def resolver_of(root, buffers=None, **options):
    resolver = Resolver(sync(root, **options), root)
    resolver.refresh(buffers or {})
    return resolver
