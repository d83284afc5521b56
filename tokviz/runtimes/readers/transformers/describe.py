"""The script that loads a model in the real transformers, and describes the tokenizer that was built.

It may run in the user's own environment, so it imports nothing from tokviz and uses Python 3.8 syntax.
`describe` also runs in tokviz's process, on a live object.
"""

from __future__ import annotations

import base64
import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Any

PROBE_TEXTS = (
    "",
    " ",
    "Hello, World! It's 12345.67 and I DON'T know . They 're here , isn 't it ?",
    "  two  spaces \t tab\n\n1. line\r\n end ",
    "Café cafe\u0301 ﬁn Ångström İstanbul straße ΟΔΟΣ ＡＢＣ ① x²",
    "中文字 こんにちは 한국어 مرحبا हिन्दी ไทย Привет",
    "🙂👩\u200d👩\u200d👧 \u00a0\u200b\u3000\ufeff\ufffd\x00\x1c\x85 \U000e0041",
    "def f(x_1):\n    return x**2  # a|b ▁ Ġ ## @@ >>fr<< &amp; “q” — http://a.b/c?d=e",
    "a" * 120,
)
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_CTC_OPTIONS = ("do_lower_case", "word_delimiter_token", "replace_word_delimiter_char")


def describe(tok: Any) -> dict[str, Any]:
    """Return the fields of `ask.Answer` for a transformers tokenizer."""
    encodings = _encoding_probes(tok)
    pipeline = _pipeline(tok)  # after the probes: a call resets truncation and sets the language's template
    roles = {role: token for role, token in tok.special_tokens_map.items() if isinstance(token, str)}
    return {
        "version": sys.modules["transformers"].__version__,
        "library_version": getattr(sys.modules.get("tokenizers"), "__version__", ""),
        "class_name": type(tok).__name__,
        "pipeline": pipeline,
        "vocab": None if pipeline else {token: int(id) for token, id in tok.get_vocab().items()},
        "added_tokens": [] if pipeline else _added_tokens(tok),
        "templates": None if pipeline else _attempt(_templates, tok),
        "options": {name: getattr(tok, name, None) for name in _CTC_OPTIONS if not pipeline},
        "roles": roles,
        "fill_token": getattr(tok, "fill_token", None),
        "splits_special_tokens": bool(getattr(tok, "split_special_tokens", False)),
        "cleans_up_spaces": _cleans_up_spaces(tok),
        "encodings": encodings,
        "decodings": _decoding_probes(tok, encodings),
    }


def _attempt(function: Any, *arguments: Any, **options: Any) -> Any:
    try:
        return function(*arguments, **options)
    except Exception:
        return None


def _pipeline(tok: Any) -> str | None:
    """Return the JSON of the tokenizer's backend, or None if the class or one of its steps is Python."""
    text: str | None = _attempt(lambda: tok.backend_tokenizer.to_str())
    return text


def _added_tokens(tok: Any) -> list[dict[str, Any]]:
    """Return the entries of `added_tokens`. A token is special if it is in `all_special_tokens`.

    A Python class uses that list when it skips special tokens in decoding.
    """
    special = set(tok.all_special_tokens)
    return [
        {
            "id": id,
            "content": token.content,
            **{flag: getattr(token, flag) for flag in _FLAGS},
            "special": token.content in special,
        }
        for id, token in sorted((_attempt(getattr, tok, "added_tokens_decoder") or {}).items())
    ]


def _templates(tok: Any) -> list[list[tuple[int, int]]]:
    """Return the ids and type ids around one text and around a pair. The ids -1 and -2 mark the texts."""
    templates = []
    for texts in (([-1],), ([-1], [-2])):
        ids = tok.build_inputs_with_special_tokens(*texts)
        types = _attempt(tok.create_token_type_ids_from_sequences, *texts) or []
        templates.append([(id, types[i] if len(types) == len(ids) else 0) for i, id in enumerate(ids)])
    return templates


def _sample(items: list[Any]) -> list[Any]:
    return items if len(items) <= 24 else items[:12] + items[-12:]


def _encoding_probes(tok: Any) -> list[dict[str, Any]]:
    added = [str(token) for token in (_attempt(getattr, tok, "added_tokens_decoder") or {}).values()]
    tokens = dict.fromkeys(_sample(list(tok.all_special_tokens)) + _sample(added))
    tokens.pop(getattr(tok, "fill_token", None), None)
    special = ["".join(tokens), *(f"{token}a {token} b{token}\n" for token in tokens)]
    cases: list[dict[str, Any]] = [
        *({"text": text} for text in (*PROBE_TEXTS, *special)),
        *({"text": text, "split": True} for text in (*PROBE_TEXTS, *special[:4])),
        {"text": PROBE_TEXTS[2], "add_special_tokens": False},
        {"text": "One two", "pair": " Three four."},
        {"text": "One", "pair": ""},
        {"text": ["Hello", "world's", "two words", " a"]},
    ]
    return [{**case, "ids": _attempt(_encode, tok, **case)} for case in cases]


def _encode(
    tok: Any, text: Any, pair: Any = None, add_special_tokens: bool = True, split: bool = False
) -> list[int]:
    options = {"add_special_tokens": add_special_tokens}
    options.update({"is_split_into_words": True} if isinstance(text, list) else {})
    options.update({"split_special_tokens": True} if split else {})
    return [int(id) for id in tok(text, pair, **options)["input_ids"]]


def _decoding_probes(tok: Any, encodings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    id_lists = [probe["ids"] for probe in encodings if probe["ids"] and "split" not in probe]
    # The ids that a model generates need not be those of any text.
    id_lists += [[id for id in ids for _ in range(2)][::-1] for ids in id_lists[:4]]
    return [
        {"ids": ids, "skip": skip, "text": _attempt(tok.decode, ids, skip_special_tokens=skip)}
        for ids in id_lists
        for skip in (True, False)
    ]


def _cleans_up_spaces(tok: Any) -> bool:
    """Return whether this tokenizer's `decode` removes spaces before punctuation.

    The test watches for a call of `clean_up_tokenization`, because versions differ in when they obey the
    option.
    """
    calls = []
    vars(tok)["clean_up_tokenization"] = lambda text: calls.append(text) or text  # type: ignore[func-returns-value]
    _attempt(tok.decode, [0])
    del vars(tok)["clean_up_tokenization"]
    return bool(calls)


def encode_texts(tok: Any, texts: list[str], split: bool) -> list[list[int]]:
    return [_encode(tok, text, add_special_tokens=False, split=split) for text in texts]


def decode_tokens(tok: Any, tokens: list[str]) -> str:
    return str(tok.decode(tok.convert_tokens_to_ids(tokens), skip_special_tokens=False))


class Adapter:
    """Answers the messages that the script gets. `runtimes/worker.py` describes the protocol."""

    def __init__(self, library: Any) -> None:
        self.library = library

    def load(self, path: str, files: dict[str, str]) -> dict[str, Any]:
        """Write the files, which are in base64, into the working folder, and load them."""
        contents = {name: base64.b64decode(data) for name, data in files.items()}
        for name, data in contents.items():
            Path(path, name).parent.mkdir(parents=True, exist_ok=True)
            Path(path, name).write_bytes(data)
        for name in ("tokenizer_config.json", "special_tokens_map.json"):
            if name in contents:
                Path(path, name).write_text(json.dumps(_without_outside_files(json.loads(contents[name]))))
        self.tok = self.library.AutoTokenizer.from_pretrained(path, trust_remote_code=False)
        return {}

    def describe(self) -> dict[str, Any]:
        return describe(self.tok)

    def encode_texts(self, texts: list[str], split: bool) -> dict[str, Any]:
        return {"result": encode_texts(self.tok, texts, split)}

    def decode_tokens(self, tokens: list[str]) -> dict[str, Any]:
        return {"result": decode_tokens(self.tok, tokens)}


def _without_outside_files(config: Any) -> Any:
    """Remove the options that name a file outside the model's folder, which transformers would read."""

    def is_outside(value: Any) -> bool:
        is_path = isinstance(value, str) and (os.path.isabs(value) or ".." in value)
        return is_path and os.path.exists(value) and not os.path.isdir(value)

    if isinstance(config, dict):
        return {key: _without_outside_files(value) for key, value in config.items() if not is_outside(value)}
    if isinstance(config, list):
        return [_without_outside_files(value) for value in config if not is_outside(value)]
    return config


def main() -> None:
    os.environ.update(HF_HUB_OFFLINE="1", TRANSFORMERS_OFFLINE="1", TRUST_REMOTE_CODE="0")
    # No tokenizer needs these packages, and importing them takes seconds and gigabytes.
    sys.modules.update(dict.fromkeys(("torch", "tensorflow", "jax", "flax")))  # type: ignore[arg-type]
    spec = importlib.util.spec_from_file_location("worker", Path(__file__).parents[2] / "worker.py")
    assert spec and spec.loader
    worker = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(worker)
    worker.main(Adapter)


if __name__ == "__main__":
    main()
