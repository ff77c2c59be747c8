"""The old name of `line_state`."""

from moorline_server.completion.line_state import LineStates

LineCache = LineStates
