"""Finds where a model's config files differ from its tokenizer.json. transformers is not asked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tokviz.engine.settings import template
from tokviz.engine.stages import normalizers, pre_tokenizers
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.json.schema import Json
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.model_info import config_file, read_model_info, role_files
from tokviz.runtimes.readers import tokenizers
from tokviz.runtimes.readers.transformers.files import CONFIG

TOKEN_FLAGS = ("special", "normalized", "lstrip", "rstrip", "single_word")
#: These classes keep the steps of tokenizer.json, so most options of the config do nothing.
_PLAIN_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")
_BERT_OPTIONS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
_FOLLOWS = "transformers follows the config, and the tokenizers library follows tokenizer.json."


@dataclass(frozen=True)
class Override:
    """One entry of a config file that differs from tokenizer.json."""

    file: str
    keys: Keys
    #: What the entry changes in the pipeline: a stage, and an option's name or a token.
    target: tuple[str, str]
    message: str
    effect: str = _FOLLOWS
    #: The entry adds a token, and contradicts nothing.
    adds: bool = False

    @property
    def place(self) -> str:
        return f"{format_path(self.keys)} in {self.file}"


def config_overrides(bundle: Bundle, tok: Tokenizer | None = None) -> list[str]:
    """Return a sentence for each way in which a config file overrides tokenizer.json.

    Pass `tok` if tokenizer.json is already loaded. What a class changes by itself is not found here.
    """
    found: dict[tuple[str, str, bool], list[Override]] = {}
    for override in find_overrides(bundle, tok):
        kind = "" if override.target[0] == "added_tokens" else override.target[1]
        found.setdefault((override.file, kind, override.adds), []).append(override)
    return [
        f"{first.message}{f' It does the like for {len(rest):,} more.' if rest else ''} {first.effect}"
        for first, *rest in found.values()
    ]


def file_tokenizer(bundle: Bundle) -> Tokenizer | None:
    """Return the bundle's tokenizer.json as the `tokenizers` library reads it, or None if there is none."""
    try:
        is_there = TOKENIZER_FILE in bundle.files
        return Tokenizer(tokenizers.READER.read(bundle, TOKENIZER_FILE).config) if is_there else None
    except TokvizError:
        return None


def find_overrides(bundle: Bundle, tok: Tokenizer | None = None) -> list[Override]:
    """Return the entries of the config files that contradict tokenizer.json, or that add to it.

    Pass `tok` if tokenizer.json is already loaded.
    """
    if len(bundle.files) == 1 or TOKENIZER_FILE not in bundle.files:
        return []
    if tok is None or tok.runtime != "tokenizers":
        tok = file_tokenizer(bundle)
    if tok is None:
        return []
    config = config_file(bundle, CONFIG)
    tokens = {each.target: each for each in (*_roles(bundle, tok), *_listed_tokens(bundle, config, tok))}
    return [*_options(config, tok), *_templates(read_model_info(bundle).roles, config, tok), *tokens.values()]


def _options(config: Json, tok: Tokenizer) -> Iterator[Override]:
    def differs(
        key: str, stage: str, option: str, stated: bool, effect: str = _FOLLOWS
    ) -> Iterator[Override]:
        if isinstance(config.get(key), bool) and config[key] != stated:
            message = (
                f"{CONFIG} sets {key} to {quote(config[key])}, but in tokenizer.json it is {quote(stated)}."
            )
            yield Override(CONFIG, (key,), (stage, option), message, effect)

    yield from differs("split_special_tokens", "added_tokens", "", False)
    is_plain = config.get("tokenizer_class") in _PLAIN_CLASSES
    for step in (*tok.parts.normalizers, *tok.parts.pre_tokenizers):
        if isinstance(step, normalizers.BertNormalizer) and not is_plain:
            for key, option in _BERT_OPTIONS.items():
                stated = step.strips_accents if option == "strip_accents" else getattr(step, option)
                yield from differs(key, "normalizer", option, stated)
        elif isinstance(step, pre_tokenizers.ByteLevel) and not is_plain:
            yield from differs("add_prefix_space", "pre_tokenizer", "add_prefix_space", step.add_prefix_space)
        elif isinstance(step, pre_tokenizers.Metaspace) and not is_plain:
            effect = "Some transformers classes, such as Llama's, follow the config."
            stated = step.prepend_scheme != "never"
            yield from differs("add_prefix_space", "pre_tokenizer", "prepend_scheme", stated, effect)


def _templates(roles: Mapping[str, str], config: Json, tok: Tokenizer) -> Iterator[Override]:
    before, _, after = template(tok, is_pair=False).partition("$A")
    effect = "In transformers 4, classes such as Llama's follow the config. transformers 5 follows the file."
    for key, side, added in (("add_bos_token", "before", before), ("add_eos_token", "after", after)):
        # Whisper's template adds other tokens than its BOS, which add_bos_token does not concern.
        token = "" if config.get(key) else roles.get(key.removeprefix("add_"), "")
        if isinstance(config.get(key), bool) and config[key] != (f"{token}=" in added):
            does = "no token" if config[key] else "a token"
            message = (
                f"{CONFIG} sets {key} to {quote(config[key])}, but tokenizer.json adds {does} {side} a text."
            )
            yield Override(CONFIG, (key,), ("post_processor", key), message, effect)


def _listed_tokens(bundle: Bundle, config: Json, tok: Tokenizer) -> Iterator[Override]:
    listed = config.get("added_tokens_decoder")
    if not isinstance(listed, dict):
        for token in sorted(config_file(bundle, "added_tokens.json").keys() - tok.added.ids.keys()):
            yield _addition("added_tokens.json", (token,), token)
        return
    for key, entry in listed.items():
        if not (isinstance(entry, dict) and isinstance(content := entry.get("content"), str) and content):
            continue
        keys, id, target = (
            ("added_tokens_decoder", key),
            tok.added.ids.get(content),
            ("added_tokens", content),
        )
        if id is None:
            yield _addition(CONFIG, keys, content)
        elif str(id) != key:
            listed_id = key if key.isdigit() else quote(key)
            message = f"{CONFIG} gives {quote(content)} the id {listed_id}, but tokenizer.json gives it {id}."
            yield Override(CONFIG, keys, target, message, "Both libraries use the id of tokenizer.json.")
        elif flag := next(
            (f for f in TOKEN_FLAGS if entry.get(f) is (not getattr(tok.added.by_id[id], f))), None
        ):
            value = entry[flag]
            message = (
                f"{CONFIG} sets {flag} of {quote(content)} to {quote(value)}, but in tokenizer.json it is"
            )
            yield Override(CONFIG, (*keys, flag), target, f"{message} {quote(not value)}.")


def _roles(bundle: Bundle, tok: Tokenizer) -> Iterator[Override]:
    for role, (content, file) in role_files(bundle).items():
        if content and content not in tok.added.ids:
            yield _addition(file, (role,), content)


def _addition(file: str, keys: Keys, content: str) -> Override:
    message = f"{file} names {quote(content)}, which is not an added token in tokenizer.json."
    effect = "transformers keeps that text as one token, and the tokenizers library may split it."
    return Override(file, keys, ("added_tokens", content), message, effect, adds=True)
