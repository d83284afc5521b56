"""Functions that run in the environment of mistral-common."""

import functools
import time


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


def seconds(path, text):
    """Return the best CPU times of loading the file and of encoding the text, in three rounds."""
    rounds = []
    for _ in range(3):
        _tekkenizer.cache_clear()
        start = time.process_time()
        _tekkenizer(path)
        middle = time.process_time()
        encode(path, [text])
        rounds.append((middle - start, time.process_time() - middle))
    return list(map(min, zip(*rounds, strict=True)))
