"""Parses a SentencePiece model, which is a protocol buffer, and refuses what `sentencepiece` refuses."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.lenient import garbage_collector_paused

#: The types of pieces, by their numbers in the file.
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
#: The types of models, by their numbers in the file.
UNIGRAM, BPE, WORD, CHAR = range(1, 5)

_MAX_PIECE_BYTES = 7999
_BYTE_PIECES = frozenset(f"<0x{byte:02X}>" for byte in range(256))
# The file starts with its first piece: the size of the entry, the size of the text, and then the text.
_FIRST_PIECE = re.compile(rb"\n([\x03-\x7f])\n([\x01-\x7d])")


def is_sentencepiece_model(data: bytes) -> bool:
    """Return whether the bytes start as a SentencePiece model does."""
    if not (match := _FIRST_PIECE.match(data)):
        return False
    entry_size, text_size = match[1][0], match[2][0]
    score_and_type = data[4 + text_size : 2 + entry_size]
    return bool(re.fullmatch(rb"(?s)\x15.{4}(\x18[\x01-\x06])?|\x18[\x01-\x06]", score_and_type))


@dataclass(frozen=True)
class SentencePieceFile:
    """The content of a model's file."""

    #: The `ModelProto` message.
    proto: Any
    #: Each piece as a list of its text and its score.
    vocab: list[list[Any]]
    #: The ids of the pieces of each type, except for the normal ones.
    ids: dict[int, list[int]]

    @cached_property
    def texts(self) -> list[str]:
        return list(map(itemgetter(0), self.vocab))

    def pieces_of(self, type: int) -> list[str]:
        return [self.vocab[id][0] for id in self.ids[type]]


def read_sentencepiece_model(data: bytes, name: str) -> SentencePieceFile:
    """Parse a model. Raise TokvizError if the file is damaged, or if `sentencepiece` would refuse it."""
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    try:
        proto = ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise TokvizError(
            f"{name} starts as a SentencePiece model, but it is truncated or damaged. Download it again."
        ) from None
    with garbage_collector_paused():
        pieces = list(proto.pieces)
        vocab = [[piece.piece, piece.score] for piece in pieces]
    types = np.frombuffer(bytearray(map(attrgetter("type"), pieces)), np.uint8)
    file = SentencePieceFile(proto, vocab, {})
    if proto.trainer_spec.byte_fallback and "\0" in file.texts:
        types[file.texts.index("\0")] = UNUSED  # as sentencepiece does for files that converters wrote
    file.ids.update({type: np.flatnonzero(types == type).tolist() for type in range(UNKNOWN, BYTE + 1)})
    if problem := next(_problems(file), None):
        raise TokvizError(
            f"{name} is not a valid SentencePiece model: {problem}. Download or export it again."
        )
    return file


def _problems(file: SentencePieceFile) -> Iterator[str]:
    trainer, specs = file.proto.trainer_spec, (file.proto.normalizer_spec, file.proto.denormalizer_spec)
    names = [
        trainer.unk_surface,
        trainer.bos_piece,
        trainer.eos_piece,
        trainer.pad_piece,
        *(s.name for s in specs),
    ]
    if {*map(type, file.texts), *map(type, names)} != {str}:
        yield "it contains text that is not UTF-8"
    yield from _text_problems(file)
    if not math.isfinite(sum(map(itemgetter(1), file.vocab))):
        yield "a score is not a finite number"
    if len(file.ids[UNKNOWN]) > 1 or not (file.ids[UNKNOWN] or trainer.byte_fallback):
        yield f"it has {len(file.ids[UNKNOWN])} unknown pieces, and needs one"
    if set(file.pieces_of(BYTE)) != (_BYTE_PIECES if trainer.byte_fallback else set()):
        yield "its byte pieces must be <0x00> to <0xFF> if byte_fallback is on, and absent otherwise"
    if not all(_is_whole_charsmap(spec.precompiled_charsmap) for spec in specs if spec.precompiled_charsmap):
        yield "its character map is damaged"


def _text_problems(file: SentencePieceFile) -> Iterator[str]:
    texts, distinct = file.texts, set(file.texts)
    if "" in distinct:
        yield f"piece {texts.index('')} is empty"
    if "".join(texts).count("\0") > file.pieces_of(UNUSED).count("\0"):
        yield "a piece contains the null character"
    if len(max(texts, key=len)) * 4 > _MAX_PIECE_BYTES < max(len(text.encode()) for text in texts):
        yield f"a piece is longer than {_MAX_PIECE_BYTES:,} bytes"
    if len(distinct) < len(texts):
        # Except in BPE, a piece that matches text may share its text with a piece that never does.
        reserved = {*file.ids[UNKNOWN], *file.ids[CONTROL], *file.ids[BYTE]}
        is_bpe = file.proto.trainer_spec.model_type == BPE
        counts = Counter((text, is_bpe or id in reserved) for id, text in enumerate(texts) if text != "\0")
        yield from (f"the piece {quote(text)} is listed twice" for (text, _), n in counts.items() if n > 1)


def _is_whole_charsmap(blob: bytes) -> bool:
    trie_size = int.from_bytes(blob[:4], "little")
    return 0 < trie_size < len(blob) - 4 and trie_size % 1024 == 0 and blob.endswith(b"\0")
