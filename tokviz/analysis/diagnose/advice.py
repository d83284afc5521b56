"""Writes the advice of a diagnosis: how to edit the tokenizer, and what to change in the other program."""

import json
import re
from typing import Any

from tokviz.engine.config.component import Component
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote
from tokviz.formats.json.patch import Edit
from tokviz.formats.json.paths import value_at
from tokviz.formats.sources.model_info import config_file

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def step_name(step: Component, tokenizer: Tokenizer) -> str:
    """Return a step's name in words: "the Digits step", or "the second Split step" if there are several."""
    alike = [c.keys for c in tokenizer.parts.components if (c.type, c.keys[0]) == (step.type, step.keys[0])]
    if len(alike) < 2:
        return f"the {step.type} step"
    place = alike.index(step.keys)
    return f"the {_ORDINALS[place]} {step.type} step" if place < 9 else f"{step.type} step {place + 1}"


def _new_steps(value: Any) -> str:
    """Return the steps of a JSON value in words, such as "the steps NFD and StripAccents"."""
    members = value.get("normalizers") or value.get("pretokenizers")
    if members:
        return f"the steps {' and '.join(member['type'] for member in members)}"
    return f"a {value['type']} step" + (
        f" that adds {quote(value['prepend'])}" if value["type"] == "Prepend" else ""
    )


def edit_instruction(edit: Edit, tokenizer: Tokenizer) -> str:
    """Return a sentence that tells the user how to make an edit, or "" if the value is already set."""
    if edit.action == "set" and value_at(tokenizer.config, edit.keys) == edit.value:
        return ""
    steps = {step.keys: step for step in tokenizer.parts.components}
    stage, value = str(edit.keys[0]).replace("pre_", "pre-").replace("_", " "), edit.value
    if edit.keys[0] == "added_tokens":
        return _added_token_instruction(edit, tokenizer)
    if edit.keys not in steps and (owner := steps.get(edit.keys[:-1])):
        name = "the model" if owner is tokenizer.model else step_name(owner, tokenizer)
        return f"Set {edit.keys[-1]} to {json.dumps(value, ensure_ascii=False)} in {name}."
    old = step_name(steps[edit.keys], tokenizer) if edit.keys in steps else f"the {stage}"
    if value is None:
        return f"Remove {old}."
    if not (isinstance(value, dict) and "type" in value):
        return f"Set {old} to {quote(value, width=200)}."
    if edit.action == "insert":
        return f"Add {_new_steps(value)} {'before' if edit.keys in steps else 'at the start of'} {old}."
    return f"Replace {old} by {_new_steps(value)}."


def _added_token_instruction(edit: Edit, tokenizer: Tokenizer) -> str:
    if len(edit.keys) == 3:
        token = quote(value_at(tokenizer.config, (*edit.keys[:2], "content")))
        return f"Set {edit.keys[2]} to {json.dumps(edit.value)} for the added token {token}."
    entries = edit.value if isinstance(edit.value, list) else [edit.value]
    return f"List {', '.join(quote(entry['content']) for entry in entries)} among the added tokens."


_SPECIAL_IDS = ("special-tokens-omitted", "bos-eos-flags", "special-template", "double-bos")
#: What to do in each program about a cause. A sentence holds whichever side has the cause.
_BY_RUNTIME: dict[str, dict[str, str]] = {
    "tokenizers": {
        "special-tokens-as-text": "Check the tokenizer's encode_special_tokens, and its added tokens.",
        "bos-eos-flags": "Give it this tokenizer's post-processor.",
        "padding": "Check the padding in its file, and calls of enable_padding() and no_padding().",
        "truncation": "Check the truncation in its file, and calls of enable_truncation().",
    },
    "transformers": {"special-tokens-as-text": "Check split_special_tokens, in the call and in its config."},
    "sentencepiece": {
        **dict.fromkeys(_SPECIAL_IDS, "SentencePiece adds BOS and EOS only with add_bos and add_eos."),
        "special-tokens-as-text": "SentencePiece never matches control pieces. Insert their ids yourself.",
        "id-shift": "Encode to pieces (out_type=str), and look them up in this tokenizer's vocabulary.",
    },
    "tiktoken": {
        **dict.fromkeys(_SPECIAL_IDS, "tiktoken adds no special tokens. Insert their ids yourself."),
        "special-tokens-as-text": 'tiktoken matches only the tokens in allowed_special, which can be "all".',
        "pre-tokenizer-regex": "Give the Encoding this tokenizer's pattern as pat_str.",
    },
    "mistral-common": {
        **dict.fromkeys(_SPECIAL_IDS, "Check the arguments bos and eos of encode."),
        "special-tokens-as-text": "mistral-common never matches special tokens. Insert their ids yourself.",
    },
    "llama.cpp": {
        **dict.fromkeys(_SPECIAL_IDS, "Check add_special (--no-bos), and tokenizer.ggml.add_bos_token."),
        "special-tokens-as-text": "Check parse_special (--no-parse-special).",
        **dict.fromkeys(("pre-tokenizer-regex", "step-skipped"), "Check the GGUF's tokenizer.ggml.pre."),
        "dummy-prefix-omitted": "Check the GGUF's tokenizer.ggml.add_space_prefix.",
    },
}
#: An argument of transformers with its value, as the causes' own advice writes it.
_SETTING = re.compile(r"\b([a-z_]+)=(True|False|\d+)")
_OWN_PIPELINE = "This is how {} itself reads the model's files, not a mistake in your call."
_USE_THE_FILE = (
    " PreTrainedTokenizerFast(tokenizer_file=…) runs the tokenizer.json without the class's changes."
)


def fitted_advice(cause: str, there: str, runtime: str, tokenizer: Tokenizer, *, is_built_in: bool) -> str:
    """Return what to change in a known program. `there` is the cause's advice for any program.

    `is_built_in` says that the program has this cause with its default options.
    """
    if advice := _BY_RUNTIME[runtime].get(cause):
        return advice
    if is_built_in and cause not in ("padding", "truncation"):
        can_use_file = runtime == "transformers" and tokenizer.runtime == "tokenizers"
        return _OWN_PIPELINE.format(runtime) + _USE_THE_FILE * can_use_file
    settings = _SETTING.findall(there)
    if runtime != "transformers":
        is_foreign = settings and not (runtime == "tokenizers" and "add_special_tokens" in there)
        return (
            "Make it do this as this tokenizer does: check its model file and its call."
            if is_foreign
            else there
        )
    config = config_file(tokenizer.bundle, "tokenizer_config.json") if tokenizer.bundle else {}
    if stated := [f"{name}={value}" for name, value in settings if str(config.get(name)) == value]:
        return f"tokenizer_config.json already has {stated[0]}, so look for code that overrides it."
    return there
