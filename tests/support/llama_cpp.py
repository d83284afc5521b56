"""llama.cpp as the reference implementation: its library through ctypes, and small GGUF files for it to read.

`llama-tokenize` is a thin program around `llama_tokenize`, so the library gives the same ids at less cost.
"""

import ctypes
import functools
from ctypes import c_bool, c_char_p, c_int32, c_void_p

import gguf

from tests.support import package_file
from tokviz.engine.text.byte_level import ALPHABET, to_alphabet


class _ModelParams(ctypes.Structure):
    """`llama_model_params` of build 9222."""

    _fields_ = (("earlier_fields", c_void_p * 8), ("vocab_only", c_bool), ("later_fields", c_bool * 7))


_IGNORE_LOG = ctypes.CFUNCTYPE(None, c_int32, c_void_p, c_void_p)(lambda *arguments: None)


@functools.cache
def _library(path):
    library = ctypes.CDLL(str(path))
    library.llama_model_default_params.restype = _ModelParams
    library.llama_model_load_from_file.argtypes = (c_char_p, _ModelParams)
    library.llama_model_load_from_file.restype = library.llama_model_get_vocab.restype = c_void_p
    library.llama_vocab_is_eog.restype = library.llama_vocab_get_add_bos.restype = c_bool
    library.llama_log_set(_IGNORE_LOG, None)
    return library


class LlamaCpp:
    """A vocabulary that llama.cpp has loaded. Raises ValueError if llama.cpp refuses the file."""

    def __init__(self, path):
        self.library, self._model = _library(package_file("llama.cpp/lib/libllama.so")), None
        params = self.library.llama_model_default_params()
        params.vocab_only = True
        if not (model := self.library.llama_model_load_from_file(bytes(path), params)):
            raise ValueError(f"llama.cpp refuses {path}")
        self._model = c_void_p(model)
        self.vocab = c_void_p(self.library.llama_model_get_vocab(self._model))
        self.size = self.library.llama_vocab_n_tokens(self.vocab)

    def __del__(self):
        if getattr(self, "_model", None):
            self.library.llama_model_free(self._model)

    def encode(self, text, *, bos=True, parse_special=True):
        """Return the ids of `llama-tokenize`. It adds special tokens only if the model wants a BOS."""
        add_special = bos and self.library.llama_vocab_get_add_bos(self.vocab)
        data = text.encode()
        ids = (c_int32 * (4 * len(data) + 16))()
        count = self.library.llama_tokenize(
            self.vocab, data, len(data), ids, len(ids), add_special, parse_special
        )
        assert count >= 0
        return ids[:count]

    def decode(self, ids, *, skip_special):
        """Return the text of `llama_detokenize`, as llama.cpp's own programs call it."""
        text, array = ctypes.create_string_buffer(600 * len(ids) + 16), (c_int32 * len(ids))(*ids)
        size = self.library.llama_detokenize(
            self.vocab, array, len(ids), text, len(text), False, not skip_special
        )
        assert size >= 0
        return ctypes.string_at(text, size).decode(errors="replace")

    def stop_ids(self):
        return tuple(id for id in range(self.size) if self.library.llama_vocab_is_eog(self.vocab, id))


def write_gguf(path, metadata=None, **tokenizer):
    """Write a GGUF file with no weights. The keyword `pre` sets `tokenizer.ggml.pre`, and so on."""
    entries = {f"tokenizer.ggml.{key}": value for key, value in tokenizer.items()} | (metadata or {})
    writer = gguf.GGUFWriter(path, entries.pop("general.architecture", "llama"))
    for key, value in entries.items():
        if value is not None:
            kind = (
                gguf.GGUFValueType.ARRAY if isinstance(value, bytes) else gguf.GGUFValueType.get_type(value)
            )
            writer.add_key_value(key, value, gguf.GGUFValueType.UINT32 if type(value) is int else kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def byte_bpe(pairs, whole_words=()):
    """Return the keywords of `write_gguf` for a byte-level BPE that merges these pairs of texts or bytes."""

    def stored(side):
        return to_alphabet(side if isinstance(side, bytes) else side.encode())

    sides = dict.fromkeys(stored(side) for pair in pairs for side in pair)
    merges = [(side[:end], side[end]) for side in sides for end in range(1, len(side))]
    merges = dict.fromkeys(merges + [(stored(left), stored(right)) for left, right in pairs])
    tokens = list(
        dict.fromkeys([*ALPHABET, *map("".join, merges), *map(stored, whole_words), "<|endoftext|>"])
    )
    types = [1] * (len(tokens) - 1) + [3]
    return {"model": "gpt2", "tokens": tokens, "token_type": types, "merges": list(map(" ".join, merges))}


_PIECES = ["▁", *"aestI1'!é", "te", "st", "▁a", "▁te", "▁!", "▁test", "\n\n"]
_WITH_BYTES = ["<unk>", "<s>", "</s>", *_PIECES, *(f"<0x{byte:02X}>" for byte in range(256))]
_TYPES = [2, 3, 3, *[1] * len(_PIECES)]
_SCORED = {"scores": [-float(id % 7) for id in range(len(_WITH_BYTES))], "unknown_token_id": 0}
_PLAIN = {"tokens": _WITH_BYTES[:-256], "token_type": _TYPES, "bos_token_id": 1}
_FALLING_BACK = {"tokens": _WITH_BYTES, "token_type": _TYPES + [6] * 256, "bos_token_id": 1}
#: The keywords of `write_gguf` for one small vocabulary of each type.
SMALL_VOCABULARIES = {
    "gpt2": {"pre": "llama-bpe", **byte_bpe([("te", "st"), (" ", "a"), ("3", "4")], whole_words=["It"])},
    "gemma4": {"model": "gemma4", **_FALLING_BACK, "merges": ["t e", "s t", "▁ a", "▁ te", "▁te st"]},
    "llama": {"model": "llama", **_FALLING_BACK, **_SCORED},
    "bert": {"model": "bert", **_PLAIN, "unknown_token_id": 0, "mask_token_id": 0, "seperator_token_id": 2},
    "t5": {"model": "t5", **_PLAIN, **_SCORED, "add_space_prefix": True, "remove_extra_whitespaces": True},
}
