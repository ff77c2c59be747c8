"""The one kind of failure that is told to users."""


class MoorlineError(Exception):
    """A failure whose message is one line that names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(message.split("\n")))


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote inside one of our own messages."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error).strip()
    return text.partition("\n")[0][:200].rstrip(".") or type(error).__name__
