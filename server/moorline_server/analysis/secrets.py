"""Whether a span of a file has to do with a secret, which no edit may move, copy or overwrite."""

from moorline_indexer.workspace.secrets import mask_secrets


def touches_secret(path: str, text: str, start: int, end: int) -> bool:
    """Whether any of the span would be masked. An empty span counts if it lies inside a secret."""
    masked = mask_secrets(text, path)
    if start == end:
        return 0 < start < len(text) and masked[start - 1] != text[start - 1] and masked[start] != text[start]
    return masked[start:end] != text[start:end]
