"""Put questions to a small shop's workspace, with a scripted model."""

import contextlib

from moorline_indexer.search.ranked import Search
from moorline_server.answers.engine import Asker
from moorline_server.models.backend import Stop
from support.scripted import scripted
from support.workspaces import SHOP, resolver_of, write

DAYS = "Within how many days may customers return goods?"
UPLOADS = """
    #- docs/settings.rst
    Settings
    ========

    .. py:data:: MAX_UPLOAD_SIZE

        The largest upload in bytes. If this limit is exceeded, a 413
        error is raised.

        Default: ``500_000``

        .. versionadded:: 3.1
    #- CHANGES.rst
    Version 2.0
    -----------

    -   The default value of ``MAX_UPLOAD_SIZE`` is now 200_000.
    -   The minimum Python version that the shop supports is 3.6.
"""
SIZE = "What is the default value of MAX_UPLOAD_SIZE?"


def by_words(resolver):
    return Search(resolver, lambda *_: []), lambda *_: []


def answer_of(resolver, searching, question, says=None, **options):
    """`searching` is a search and a way to compare texts. Without `says`, the question must need no model."""

    def model():
        assert says is not None, "this question needs no model"
        return contextlib.nullcontext(scripted("", says, "smollm2"))

    streamed = []
    answer = Asker(resolver, *searching, model).ask(question, Stop(), streamed.append, **options)
    assert "".join(streamed) == answer.text
    return answer


def ask(root, question, says=None, more="", searching=by_words, **options):
    write(root, SHOP)
    write(root, more)
    resolver = resolver_of(root)
    return answer_of(resolver, searching(resolver), question, says, **options)
