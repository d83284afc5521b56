"""Recognises files that people mistake for a tokenizer.json, and says what to open instead."""

import json
import re
from typing import Any

from tokviz.errors import quote

_SAME_FOLDER = "Open the whole folder or Hub repository, or upload all its tokenizer files together."
_RAW = "Use the page's download button for the raw file, or give the model's Hub id."
_KERAS = (
    "a Keras tokenizer, which is another format with the same file name. To convert it, pass its "
    "word_index to tokenizers.models.WordLevel and save a tokenizers.Tokenizer of that model."
)

# Each pattern is matched at the start of the file.
_BY_START = (
    (
        rb"version https://git-lfs",
        "a Git LFS pointer, not the file that it points to. Run `git lfs pull` in the repository, "
        "or give the model's Hub id.",
    ),
    (
        rb"(?is)\s*(<!--.*?-->\s*)?<(!doctype html|html|head|body)",
        f"an HTML page, not the file that the page shows. {_RAW}",
    ),
    (
        rb"[^\t\n]+\t-?[\d.]+\r?\n[^\t\n]+\t-?[\d.]+\r?\n",
        "a SentencePiece .vocab list, with tokens and scores only. Open the .model file beside it.",
    ),
    (rb"#version: ?0\.\d", f"a merges.txt, with the merges of a BPE model only. {_SAME_FOLDER}"),
    (
        rb"(\[(PAD|UNK|CLS|SEP|MASK|unused\d+)\]\r?\n){2}",
        f"a vocab.txt, with the tokens of a WordPiece model only. {_SAME_FOLDER}",
    ),
    (
        rb"\x1f\x8b|\xfd7zXZ|BZh[1-9]1AY",
        "a compressed file. Unpack it, and open the result. tokviz unpacks only zip files.",
    ),
    (
        rb"\x80[\x02-\x05]",
        "a Python pickle, which tokviz never runs. Save the tokenizer as a tokenizer.json.",
    ),
    (rb'(?s).{4}\x00{4}\{"[^\x00]', f"a safetensors file of model weights. {_SAME_FOLDER}"),
    (
        rb"(Entry|Repository) not found|404: Not Found|Invalid username or password|Access to model ",
        "a server's error message, saved in place of the file. Give the model's Hub id instead.",
    ),
)

_BY_KEYS = (
    (
        {"tokenizer_class", "added_tokens_decoder", "model_max_length", "chat_template", "do_lower_case"},
        f"a tokenizer_config.json, with settings for transformers but no vocabulary. {_SAME_FOLDER}",
    ),
    ({"architectures", "model_type"}, f"a model's config.json, with no vocabulary. {_SAME_FOLDER}"),
    (
        {"unk_token", "bos_token", "eos_token", "pad_token", "additional_special_tokens"},
        f"a special_tokens_map.json, with the names of the special tokens only. {_SAME_FOLDER}",
    ),
    (
        {"cases", "test_cases", "encode_with_special", "input_ids", "token_ids"},
        "a golden file of expected ids. Open its tokenizer first, then check this file against it "
        "on the Mismatch page or with `tokviz verify`.",
    ),
)
_STAGES = {"added_tokens", "normalizer", "pre_tokenizer", "post_processor"}


def describe_by_start(data: bytes) -> str | None:
    """Say what kind of file starts with these bytes, or return None. The text completes "The file is …"."""
    start, encoding = data[:2000], json.detect_encoding(data)
    if encoding != "utf-8":
        start = start.decode(encoding, "replace").encode()
    return next((what for pattern, what in _BY_START if re.match(pattern, start)), None)


def describe_by_content(value: Any) -> str | None:
    """Say what kind of JSON this is, or return None if it may be a tokenizer.json.

    The text completes the sentence "The file is …".
    """
    if isinstance(value, str) and '"class_name"' in value[:100]:
        return _KERAS  # the Keras guide saves the JSON as a string inside JSON
    if not isinstance(value, dict):
        kind = "a JSON list" if isinstance(value, list) else "a single JSON value"
        return f'{kind}, but a tokenizer.json is an object with a "model". {_SAME_FOLDER}'
    if isinstance(value.get("model"), dict):
        return None
    # Test for a vocab.json first, because its tokens can equal any of the keys below.
    # The exception is gpt2's tokenizer_config.json, which has only the number model_max_length.
    if value.keys() - {"model_max_length"} and all(type(id_) is int for id_ in value.values()):
        return f"a vocab.json (or added_tokens.json), with tokens and ids but no pipeline. {_SAME_FOLDER}"
    if "word_index" in value or (value.get("class_name") == "Tokenizer" and "config" in value):
        return _KERAS
    if _STAGES & value.keys():
        return None
    if "vocab" in value and isinstance(value.get("config"), dict) and "pattern" in value["config"]:
        return (
            "like a tekken.json, but has no token_bytes and no default_num_special_tokens. Download it again."
        )
    if known := next((what for keys, what in _BY_KEYS if keys & value.keys()), None):
        return known
    if not value or any(_is_model(v) for key, v in value.items() if key.lower().startswith("mod")):
        return None  # a tokenizer.json with a misspelt or missing `model`, which Check can explain
    return (
        f"a home-made JSON file, with the keys {quote(list(value), width=120)}. It is in no format "
        "that tokviz knows, so only the code that wrote it can run it. Export it as a tokenizer.json."
    )


def _is_model(value: Any) -> bool:
    return isinstance(value, dict) and "vocab" in value
