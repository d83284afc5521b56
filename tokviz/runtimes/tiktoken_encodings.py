"""The encodings that tokviz knows by name or by the hash of their rank file, and their download.

A rank file has no pattern and no special tokens. Both come from the installed tiktoken's definitions.
"""

import functools
import importlib.util
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.formats.vocabularies.rank_file import write_ranks
from tokviz.runtimes.published_patterns import CONTRACTION, THREE_DIGITS, by_letters


@dataclass(frozen=True)
class Definition:
    """A tiktoken encoding without its ranks: the pattern, the special tokens and its rank file's hash."""

    name: str
    pattern: str
    special_tokens: Mapping[str, int] = field(repr=False)
    #: The hash and the address of the rank file. Each is empty if it is not known.
    sha256: str = ""
    url: str = ""


# Llama 3, 3.1, 3.2 and 3.3 share one rank file. These are the names in Meta's llama-models package.
_LLAMA_3_NAMES = (
    *("begin_of_text", "end_of_text", "reserved_special_token_0", "reserved_special_token_1"),
    *("finetune_right_pad_id", "step_id", "start_header_id", "end_header_id", "eom_id", "eot_id"),
    *("python_tag", "image", *(f"reserved_special_token_{number}" for number in range(2, 246))),
)
LLAMA_3 = Definition(
    "llama3",
    by_letters(CONTRACTION, THREE_DIGITS),
    {f"<|{name}|>": id for id, name in enumerate(_LLAMA_3_NAMES, 128_000)},
    "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
)
SAMPLE = Definition(
    "tiktoken-ranks",
    r"'(?i:[sdmt]|ll|ve|re)| ?\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++|\s+(?!\S)|\s+",
    {"<|endoftext|>": 1500},
    "339d91b0240a2d9ad7d370e3a63a185ea5665b712eacf2a603596d8d60f28e6e",
)

# The parts that OpenAI adds to a model's name: a date, a version, a size or one of these words.
_VARIANT = re.compile(
    r"(?:[-.](?:\d+[kb]?|mini|nano|pro|turbo|instruct|chat|codex|max|latest|preview|vision|audio|realtime"
    r"|search|transcribe|tts|deep-research|safeguard))+"
)


@functools.cache
def definitions() -> dict[str, Definition]:
    """Return the encodings by name: those of tiktoken in its order, and then Llama 3's."""
    spec = importlib.util.find_spec("tiktoken") and importlib.util.find_spec("tiktoken_ext.openai_public")
    if spec is None or spec.loader is None:
        return {LLAMA_3.name: LLAMA_3}
    # A definition is a function that downloads its ranks. In a private copy of the module, the loaders
    # return the file's hash and address instead.
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.load_tiktoken_bpe = lambda url, expected_hash="": (expected_hash, url)
    module.data_gym_to_mergeable_bpe_ranks = lambda **files: ("", "")
    found = {name: define() for name, define in module.ENCODING_CONSTRUCTORS.items()}
    return {
        name: Definition(name, fields["pat_str"], fields["special_tokens"], *fields["mergeable_ranks"])
        for name, fields in found.items()
    } | {LLAMA_3.name: LLAMA_3}


def definitions_of_file(sha256: str) -> list[Definition]:
    """Return the encodings that use the rank file with this hash. The usual one is first."""
    return [each for each in (*definitions().values(), SAMPLE) if each.sha256 == sha256]


def encoding_of(name: str, *, any_suffix: bool) -> Definition | None:
    """Return tiktoken's encoding for the name of an encoding or of a model, or None.

    tiktoken accepts any name that starts like a model's, such as `gpt-5chan/tokenizer`. Such a name counts
    only with `any_suffix`, because it is more likely to be a Hub id.
    """
    if importlib.util.find_spec("tiktoken") is None:
        return None
    from tiktoken.model import MODEL_PREFIX_TO_ENCODING, MODEL_TO_ENCODING

    by_prefix = (
        encoding
        for prefix, encoding in MODEL_PREFIX_TO_ENCODING.items()
        if name.startswith(prefix)
        and (any_suffix or ":" in prefix or _VARIANT.fullmatch(name.removeprefix(prefix.rstrip("-"))))
    )
    definition = definitions().get(MODEL_TO_ENCODING.get(name) or next(by_prefix, name))
    return None if definition is LLAMA_3 else definition


def fetch_rank_file(definition: Definition) -> bytes:
    """Return an encoding's rank file from tiktoken's cache. tiktoken downloads a file that is not there."""
    # tiktoken's download has no timeout. After the deadline it goes on, so that a second try can succeed.
    result: Future[bytes] = Future()
    threading.Thread(target=_fulfil, args=(result, lambda: _read_cached(definition)), daemon=True).start()
    try:
        return result.result(limits.TIKTOKEN_DOWNLOAD_SECONDS)
    except TimeoutError:
        cause = f"The download did not finish in {limits.TIKTOKEN_DOWNLOAD_SECONDS:g} s"
    except ValueError:
        cause = "The download is not the file that tiktoken expects"
    except OSError as error:
        is_local = error.filename and error.strerror
        cause = (
            f"{error.filename}: {error.strerror}"
            if is_local
            else "The download failed, so you may be offline"
        )
    copy = f"download {definition.url} on another machine and open that file, or " if definition.url else ""
    raise TokvizError(
        f"tiktoken cannot get the encoding {definition.name}, which is not in its cache. {cause}. "
        f"Try again, or {copy}set TIKTOKEN_CACHE_DIR to a copy of a cache that has the encoding."
    )


def _read_cached(definition: Definition) -> bytes:
    import tiktoken.load
    from tiktoken_ext import openai_public

    if definition.url:
        return tiktoken.load.read_file_cached(definition.url, definition.sha256)
    # tiktoken builds the ranks of gpt2 from two files of another format.
    return write_ranks(openai_public.ENCODING_CONSTRUCTORS[definition.name]()["mergeable_ranks"])


def _fulfil(result: Future[bytes], work: Callable[[], bytes]) -> None:
    try:
        result.set_result(work())
    except Exception as error:
        result.set_exception(error)
