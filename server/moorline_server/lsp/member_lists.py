"""Ask the editor what its other language servers list after a dot: once for each dot, and with nobody waiting."""

import asyncio
import re

from lsprotocol import types
from pydantic import Field, ValidationError
from pygls.exceptions import JsonRpcException

from moorline_indexer.words import IDENTIFIER
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.listed_members import ListedMembers
from moorline_server.analysis.slots import cut_last_name
from moorline_server.lsp.arguments import Arguments
from moorline_server.lsp.protocol import Server

LOOKUP = "moorline/lookup"
_CAPABILITY = "moorlineLookup"  # among a client's experimental ones
# A longer list is no type's members, but all that its server knows.
_MAX_NAMES = 2_000
# An editor that owes this many answers is not asked again until it gives one.
_MAX_UNANSWERED = 4
# Not a range, a number, or the arrow before a function's result.
_BEFORE_A_MEMBER = re.compile(r"(?:(?<![.\d])\.|[^\W\d]\w*\.|::|(?<=\S)->)\Z")
_LOOKED_BACK_CHARACTERS = 40

Answer = asyncio.Task[ListedMembers | None]


class _Reply(Arguments):
    names: list[str] = Field(max_length=_MAX_NAMES)


class MemberLists:
    """Holds the answer for the latest dot. For the event loop."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._unanswered = set[Answer]()
        self._latest: tuple[str, str, Answer] | None = None  # with its document's URI, and the text up to its dot

    def for_cursor(self, uri: str, context: CursorContext, name_start: types.Position) -> Answer | None:
        """The answer, given or not, for the last dot that was typed on the cursor's line. Only if `are_offered`."""
        lead = cut_last_name(context.prefix)[0]
        is_new = self._latest is None or self._latest[:2] != (uri, lead)
        if is_new and len(self._unanswered) < _MAX_UNANSWERED and _is_before_a_member(lead, context):
            answer = asyncio.create_task(self._ask(uri, name_start, cut_last_name(context.statement)[0]))
            self._unanswered.add(answer)
            answer.add_done_callback(self._unanswered.discard)
            self._latest = uri, lead, answer
        if self._latest is None:
            return None
        asked_in, asked_after, answer = self._latest
        is_on_its_line = asked_in == uri and len(asked_after) > len(context.text_above)
        return answer if is_on_its_line and context.prefix.startswith(asked_after) else None

    @property
    def are_offered(self) -> bool:
        declared = self._server.client_capabilities.experimental
        return isinstance(declared, dict) and declared.get(_CAPABILITY) is True

    async def _ask(self, uri: str, position: types.Position, before: str) -> ListedMembers | None:
        """An error or a malformed reply costs only its own names."""
        question = {"textDocument": {"uri": uri}, "position": position, "kind": "members"}
        try:
            reply = _Reply.model_validate(await self._server.protocol.send_request_async(LOOKUP, question))
        except (JsonRpcException, ValidationError):
            return None
        names = frozenset(filter(IDENTIFIER.fullmatch, reply.names))
        names = names.intersection(mask_secrets("\n".join(names)).split("\n"))
        return ListedMembers(before, names) if names else None


def _is_before_a_member(lead: str, context: CursorContext) -> bool:
    return bool(_BEFORE_A_MEMBER.search(lead[-_LOOKED_BACK_CHARACTERS:])) and not context.lexed.inside
