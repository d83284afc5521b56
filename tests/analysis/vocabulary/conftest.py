import functools
import json

import pytest

import tokviz
from tests.support import hub_file, outside_file


@functools.cache
def _path(name):
    return outside_file(f"tokenizers/{name}") if name.endswith(".json") else hub_file(name)


@functools.cache
def _vocabulary(name):
    return tokviz.vocabulary(_path(name))


@pytest.fixture
def real():
    """Return a function that loads the vocabulary of a Hub model, or of an outside file (`phi3.json`)."""
    return _vocabulary


@pytest.fixture
def library():
    from tokenizers import Tokenizer

    return lambda name: Tokenizer.from_file(str(_path(name)))


@pytest.fixture
def words():
    """Return a function that makes a WordLevel tokenizer from tokens. A token like `<…>` is special."""

    def make(tokens):
        vocab = tokens if isinstance(tokens, dict) else {token: id for id, token in enumerate(tokens)}
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        added = [
            {"id": id, "content": t, "special": True, **flags} for t, id in vocab.items() if t[:1] == "<"
        ]
        model = {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"}
        config = {"version": "1.0", "added_tokens": added, "pre_tokenizer": {"type": "WhitespaceSplit"}}
        return tokviz.load(json.dumps({**config, "model": model}).encode())

    return make
