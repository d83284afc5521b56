"""Functions that run in the environment of mistral-common."""

import functools


@functools.cache
def _tekkenizer(path):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    return Tekkenizer.from_file(path)


def encode(path, texts, bos=True):
    return [_tekkenizer(path).encode(text, bos=bos, eos=False) for text in texts]


def decode(path, id_lists, policy):
    from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy

    return [_tekkenizer(path).decode(ids, SpecialTokenPolicy[policy]) for ids in id_lists]


def size(path):
    """Return the number of tokens, or None if mistral-common refuses the file."""
    try:
        return _tekkenizer(path).n_words
    except Exception:
        return None
