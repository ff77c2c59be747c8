"""End a prompt where the model's own tokenizer could have split the finished text.

A model is at a loss when its prompt ends inside what should be one token: after `outbox.`, Qwen expects `.enqueue`
and has hardly ever seen a lone dot. So the last bytes are held back, and the first token must start with them.
"""

from moorline_server.models.tokenizer import Tokenizer, Tokens

# A half-typed word is rarely split into more tokens than this.
_MAX_HELD_TOKENS = 4


def hold_back(tokenizer: Tokenizer, text: str) -> tuple[Tokens, bytes]:
    """The tokens of `text` that no further typing can change, and the bytes after them."""
    if text.endswith((" ", "\t")):  # a run of spaces gives its last one to the word that follows
        return tokenizer.encode(text[:-1]), text[-1:].encode()
    tokens = tokenizer.encode(text)
    starts = range(max(0, len(tokens) - _MAX_HELD_TOKENS), len(tokens))
    kept = next((it for it in starts if tokenizer.may_start_a_token(tokenizer.spell(tokens[it:]))), len(tokens))
    return tokens[:kept], tokenizer.spell(tokens[kept:])
