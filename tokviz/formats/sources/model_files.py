"""Says which files of a model's folder describe its tokenizer. Weights and code are never read."""

import re
from collections.abc import Iterable

from tokviz.errors import TokvizError, quote

_SETTINGS = re.compile(
    r"(tokenizer_config|special_tokens_map|added_tokens|config|generation_config|normalizer)\.json"
    r"|chat_template\.(jinja|json)|additional_chat_templates/[^/]+\.jinja"
)
_VOCABULARY = re.compile(
    r"tokenizer\.json|tekken[^/]*\.json|[^/]*vocab[^/]*\.(json|txt)|merges\.txt|bpe\.codes"
    r"|[^/]+\.(model(\.v\w+)?|spm|tiktoken)"
)
#: These files contain no pipeline, so they are read together with the other files of their folder.
NEEDS_FOLDER = ("vocab.txt", "vocab.json", "merges.txt")


def is_vocabulary(name: str) -> bool:
    return bool(_VOCABULARY.fullmatch(name))


def has_gguf_name(name: str) -> bool:
    return name.lower().endswith(".gguf") and "/" not in name


def is_model_file(name: str) -> bool:
    return is_vocabulary(name) or bool(_SETTINGS.fullmatch(name))


def select_files(names: Iterable[str], *, place: str) -> tuple[list[str], tuple[str, ...]]:
    """Return the files to read among a folder's relative paths, and notices about that choice.

    `place` names the folder in a message. A folder that has only GGUF files gives the first of them.
    """
    names = sorted(names)
    chosen = [name for name in names if is_model_file(name)]
    # A multimodal projector has no vocabulary, and neither have the later parts of a split model.
    ggufs = [n for n in names if has_gguf_name(n) and not re.search(r"mmproj|-(?!00001)\d{5}-of-\d{5}", n)]
    if ggufs and not any(map(is_vocabulary, chosen)):
        others = f"There are {len(ggufs)} GGUF files. {ggufs[0]} was read; name a file to read another."
        return ggufs[:1], (others,) if len(ggufs) > 1 else ()
    # Some tokenizers, such as ByT5's, have settings and no vocabulary.
    if any(map(is_vocabulary, chosen)) or "tokenizer_config.json" in chosen:
        return chosen, ()
    if folders := folders_with_tokenizers(names):
        raise TokvizError(
            f"{place} has no tokenizer at its top level. Name a subfolder: {quote(folders, width=200)}."
        )
    found = f"It has {quote(names, width=120)}." if names else "It is empty."
    raise TokvizError(
        f"{place} has no tokenizer. {found} tokviz needs a tokenizer.json, a SentencePiece model, a tiktoken "
        "or tekken file, a GGUF file, or a vocabulary with its tokenizer_config.json."
    )


def folders_with_tokenizers(names: Iterable[str]) -> list[str]:
    """Return the folders that contain a vocabulary: `["a/tokenizer.json", "b/x.bin"]` gives `["a"]`."""
    parts = (name.rpartition("/") for name in names)
    return sorted({folder for folder, _, file in parts if is_vocabulary(file) or has_gguf_name(file)})


def inside(names: Iterable[str], folder: str) -> list[str]:
    """Return the paths below a folder, relative to it. The folder "" is the top level."""
    prefix = f"{folder}/" if folder else ""
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
