"""A GGUF file's vocabulary, as llama.cpp has loaded it."""

import ctypes

import llama_cpp as llama

from moorline_server.models.templates import Markers, PromptTemplate, detect_template
from moorline_server.models.tokenizer import Tokenizer, Tokens

# Some files mark these as ordinary added tokens, which llama.cpp would then find in users' text.
_MARKER_SPELLINGS = (b"<|", b"<fim_", b"<file", b"<repo")
# Longer than any token's text.
_PIECE_BYTES = 512


class LlamaVocabulary:
    """Its tokenizer, and the spellings of its control tokens. The model must stay loaded while they are used."""

    def __init__(self, model: llama.llama_model_p) -> None:
        self._vocab = vocab = llama.llama_model_get_vocab(model)
        buffer = ctypes.create_string_buffer(_PIECE_BYTES)
        pieces = []
        self.spellings: dict[int, str] = {}
        for token in range(llama.llama_vocab_n_tokens(vocab)):
            length = llama.llama_token_to_piece(vocab, token, buffer, len(buffer), 0, False)
            piece = ctypes.string_at(buffer, max(0, length))
            if not piece or (piece.startswith(_MARKER_SPELLINGS) and piece.endswith(b">")):
                self.spellings[token] = llama.llama_vocab_get_text(vocab, token).decode(errors="replace")
                piece = b""
            pieces.append(piece)
        self.tokenizer = Tokenizer(pieces, self._encode)

    def template(self, model_name: str) -> PromptTemplate:
        vocab = self._vocab
        roles = (llama.llama_vocab_fim_pre, llama.llama_vocab_fim_suf, llama.llama_vocab_fim_mid)
        named = [role(vocab) for role in roles]
        start = (llama.llama_vocab_bos(vocab),) if llama.llama_vocab_get_add_bos(vocab) else ()
        special = {spelling: token for token, spelling in self.spellings.items()}
        return detect_template(model_name, special, Markers(*named) if min(named) >= 0 else None, start)

    def _encode(self, text: str) -> Tokens:
        tokens = self._tokenize(text)
        if len(text) > 1 and not all(self.tokenizer.pieces[token] for token in tokens):
            return self._encode(text[: len(text) // 2]) + self._encode(text[len(text) // 2 :])
        # SentencePiece puts a space before any text. A line end, taken off again, keeps it away.
        if self.tokenizer.spell(tokens) == b" " + text.encode():
            return self._tokenize("\n" + text)[len(self._tokenize("\n")) :]
        return tokens

    def _tokenize(self, text: str) -> Tokens:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 4))()
        return tuple(tokens[: llama.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, False)])
