"""Chooses the files that transformers gets, and guesses the tokenizer class where no file names one."""

import json
import re
from dataclasses import dataclass, replace

from tokviz.errors import TokvizError
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.model_files import is_vocabulary
from tokviz.formats.sources.model_info import config_file, config_problem

CONFIG = "tokenizer_config.json"
#: The bundle of a live object has this file, with the description of the object itself.
LIVE_ANSWER = "transformers-object.json"

_NEED_NO_VOCABULARY = ("ByT5Tokenizer", "CanineTokenizer", "PerceiverTokenizer", "DiaTokenizer")
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(@[^:]*)?(::.*)?")
_UNKNOWN_LINE = re.compile(rb"^\[UNK\]\r?$", re.MULTILINE)
_MAX_CTC_BYTES = 1_000_000


@dataclass(frozen=True)
class Folder:
    """The files that transformers gets for one model, and the class if tokviz had to guess it."""

    bundle: Bundle
    #: The folder's relative path. transformers 5 chooses the class of a few models by their Hub id.
    path: str
    #: The class that tokviz chose, if no file names one.
    guessed_class: str | None = None
    notices: tuple[str, ...] = ()


def find_file(bundle: Bundle) -> str | None:
    """Return the vocabulary file that transformers starts from, or None if transformers cannot read any."""
    if list(bundle.files) == [TOKENIZER_FILE]:
        # With no config, transformers has nothing to add to a tokenizer.json. It reads one only on request.
        is_asked = bundle.reading.runtime == "transformers" or bundle.reading.env
        return TOKENIZER_FILE if _kind_of_lone_file(bundle.data, is_asked=bool(is_asked)) else None
    for name in (LIVE_ANSWER, TOKENIZER_FILE, "vocab.txt", "vocab.json"):
        if name in bundle.files:
            return name
    if not _names_a_class(bundle):
        return None
    if config_file(bundle, CONFIG).get("tokenizer_class") in _NEED_NO_VOCABULARY:
        return CONFIG
    return next((name for name in sorted(bundle.files) if is_vocabulary(name) and name != "merges.txt"), None)


def folder_of(bundle: Bundle, file: str) -> Folder:
    """Return the `Folder` to give to transformers. If no config file names a class, a guess is added."""
    hub_id = _HUB_ID.fullmatch(bundle.name)
    path = hub_id[1] if hub_id else "model"
    if list(bundle.files) == [TOKENIZER_FILE]:
        file = _kind_of_lone_file(bundle.data, is_asked=True) or file
        bundle = replace(bundle, files={file: bundle.data})
    _check_config_files(bundle)
    if file == LIVE_ANSWER or _names_a_class(bundle):
        return Folder(bundle, path)
    guess, reason = _guess(bundle, file)
    config = guess | config_file(bundle, CONFIG) | {"tokenizer_class": guess["tokenizer_class"]}
    bundle = replace(bundle, files={**bundle.files, CONFIG: json.dumps(config).encode()})
    notice = (
        f"No config file names the tokenizer class, so tokviz guessed {reason}. "
        "To be sure, open the model's folder with its tokenizer_config.json and config.json."
    )
    return Folder(bundle, path, str(guess["tokenizer_class"]), (notice,))


def _names_a_class(bundle: Bundle) -> bool:
    model = config_file(bundle, "config.json")
    return bool(
        config_file(bundle, CONFIG).get("tokenizer_class")
        or model.get("tokenizer_class")
        or model.get("model_type")
    )


def _check_config_files(bundle: Bundle) -> None:
    """Raise an error that names a damaged config file. transformers reports only a line and a column."""
    for name in (CONFIG, "config.json", "special_tokens_map.json", "added_tokens.json"):
        if problem := config_problem(bundle, name):
            raise TokvizError(
                f"transformers cannot read {name} in {bundle.name}: {problem}. Repair or remove that file."
            )


def _kind_of_lone_file(data: bytes, *, is_asked: bool) -> str | None:
    """Return the name that a single file would have in a folder, or None if it is not for transformers."""
    if not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and _UNKNOWN_LINE.search(data, 0, 5_000_000):
        return None if b"\0" in data[:100] else "vocab.txt"
    if len(data) < _MAX_CTC_BYTES and b'"model"' not in data and _is_ctc(data):
        return "vocab.json"
    return TOKENIZER_FILE if is_asked and b'"model"' in data and b"\0" not in data[:100] else None


def _is_ctc(data: bytes) -> bool:
    """Return whether a JSON file is a speech model's vocabulary: characters, `|` and special tokens."""
    try:
        vocabulary = json.loads(data)
    except (ValueError, RecursionError):
        return False
    return (
        isinstance(vocabulary, dict)
        and "|" in vocabulary
        and "Ġ" not in vocabulary
        and all(type(id) is int and re.fullmatch(r"(?s).|<.+>|\[.+\]", t) for t, id in vocabulary.items())
    )


def _guess(bundle: Bundle, file: str) -> tuple[dict[str, object], str]:
    """Return the likely tokenizer_config.json for a vocabulary file, and a description of that guess."""
    data = bundle.files[file]
    if file == TOKENIZER_FILE:
        return {"tokenizer_class": "PreTrainedTokenizerFast"}, "the plain class, which keeps the file's steps"
    if file == "vocab.txt":
        words = [line for line in data.decode(errors="replace").splitlines() if line.isascii()]
        is_uncased = not any(word.isalpha() and not word.islower() for word in words)
        is_uncased = config_file(bundle, CONFIG).get("do_lower_case", is_uncased)
        reason = f"BertTokenizer, {'with' if is_uncased else 'without'} lower-casing"
        return {"tokenizer_class": "BertTokenizer", "do_lower_case": is_uncased}, reason
    vocabulary = parse_json(data, name=file).value
    if "merges.txt" in bundle.files and isinstance(vocabulary, dict):
        name = "GPT2Tokenizer"
        if "<|startoftext|>" in vocabulary and "a</w>" in vocabulary:
            name = "CLIPTokenizer"
        elif {"<s>", "</s>", "<mask>"} <= vocabulary.keys():
            name = "RobertaTokenizer"
        return {"tokenizer_class": name}, name
    if _is_ctc(data):
        roles = {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "pad")}
        named = {role: token for role, token in roles.items() if token in vocabulary}
        return {"tokenizer_class": "Wav2Vec2CTCTokenizer", **named}, "Wav2Vec2CTCTokenizer"
    raise TokvizError(
        f"{bundle.name} has a vocab.json, but no merges.txt and no config file that names the tokenizer "
        "class. Add the model's merges.txt or tokenizer_config.json."
    )
