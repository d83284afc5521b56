"""What a model's other files say about it: special-token roles, chat templates, stop tokens and size."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.json.patch import Edit
from tokviz.formats.json.paths import value_at
from tokviz.formats.sources.bundle import Bundle

TEMPLATE_FOLDER = "additional_chat_templates/"


@dataclass(frozen=True)
class Change:
    """One way in which the pipeline that transformers built differs from the model's tokenizer.json."""

    #: The stage's key in tokenizer.json, such as "pre_tokenizer".
    stage: str
    sentence: str
    #: The entry of a config file, or the class, that caused the change.
    cause: str
    #: The edits that give the file the stage that transformers built. One stage's changes share them.
    patch: tuple[Edit, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class ModelInfo:
    """Facts about a model that are not part of its pipeline. A field is empty if no file states it."""

    #: The token of each role, by transformers' name for the role: `{"eos_token": "</s>"}`.
    roles: Mapping[str, str] = field(default_factory=dict)
    #: The text of each chat template, by name. The usual one is called "default".
    chat_templates: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: The ids at which generation stops.
    stop_ids: tuple[int, ...] = ()
    #: The number of rows in the model's embedding matrix, which is `vocab_size` in config.json.
    embedding_rows: int | None = None
    #: What transformers changed. Only the `transformers` runtime has changes.
    changes: tuple[Change, ...] = ()

    def spare_rows_note(self, unknown_ids: Iterable[int]) -> str:
        """Return a sentence if some ids have no token but have an embedding row in the model, or else ""."""
        spare = [id for id in unknown_ids if id < (self.embedding_rows or 0)]
        if not spare:
            return ""
        return (
            f"The model has {self.embedding_rows:,} embedding rows, so it can generate {quote(spare)}. "
            "Such an id is a spare row: no token has it, and it has no text."
        )

    def roles_of(self, token: str) -> tuple[str, ...]:
        """Return the short names of a token's roles, such as `("eos", "pad")`."""
        return tuple(role.removesuffix("_token") for role, each in self.roles.items() if each == token)

    def updated(self, other: "ModelInfo") -> "ModelInfo":
        """Return a copy in which each non-empty field of `other` replaces this object's field."""
        return replace(self, **{name: value for name, value in vars(other).items() if value})


def read_model_info(bundle: Bundle) -> ModelInfo:
    """Read the bundle's config files. A damaged file is skipped here, and `check` reports it."""
    config, model = config_file(bundle, "tokenizer_config.json"), config_file(bundle, "config.json")
    model = model["text_config"] | model if isinstance(model.get("text_config"), dict) else model
    stop = config_file(bundle, "generation_config.json").get("eos_token_id", model.get("eos_token_id"))
    rows = model.get("vocab_size")
    return ModelInfo(
        roles={role: token for role, (token, _) in role_files(bundle).items()},
        chat_templates=_template_files(bundle) or _templates_in(config.get("chat_template")),
        stop_ids=tuple(id for id in (stop if isinstance(stop, list) else [stop]) if type(id) is int),
        embedding_rows=rows if type(rows) is int else None,
    )


def role_files(bundle: Bundle) -> dict[str, tuple[str, str]]:
    """Return the token of each role, with the name of the file that states it."""
    files = {"tokenizer_config.json": config_file(bundle, "tokenizer_config.json")}
    # transformers reads the older special_tokens_map.json only if the config lists no added tokens.
    if "added_tokens_decoder" not in files["tokenizer_config.json"]:
        files["special_tokens_map.json"] = config_file(bundle, "special_tokens_map.json")
    return {role: (token, file) for file, config in files.items() for role, token in _roles(config).items()}


def config_file(bundle: Bundle, name: str) -> dict[str, Any]:
    """Return the object in one of the bundle's JSON files, or an empty one if it is absent or damaged."""
    try:
        value = parse_json(bundle.files[name], name=name).value if name in bundle.files else None
    except TokvizError:
        return {}
    return value if isinstance(value, dict) else {}


def config_problem(bundle: Bundle, name: str) -> str:
    """Return why transformers cannot parse the JSON file `name`, or "" if it can or the file is absent."""
    try:
        value = json.loads(bundle.files.get(name, b"{}").decode())
    except (ValueError, RecursionError) as error:
        return str(error)
    return "" if isinstance(value, dict) else "it is not a JSON object"


def _roles(config: dict[str, Any]) -> dict[str, str]:
    named = config.get("extra_special_tokens")
    entries = (config | named if isinstance(named, dict) else config).items()
    tokens = {role: value_at(value, ("content",)) or value for role, value in entries}
    return {
        role: token for role, token in tokens.items() if role.endswith("_token") and isinstance(token, str)
    }


def _template_files(bundle: Bundle) -> dict[str, str]:
    names = {"chat_template.jinja": "default"} | {
        file: file.removeprefix(TEMPLATE_FOLDER).removesuffix(".jinja")
        for file in sorted(bundle.files)
        if file.startswith(TEMPLATE_FOLDER)
    }
    return {name: bundle.files[f].decode(errors="replace") for f, name in names.items() if f in bundle.files}


def _templates_in(entry: object) -> dict[str, str]:
    """Return the templates of tokenizer_config.json's entry, which is a text or a list of named texts."""
    listed = entry if isinstance(entry, list) else [{"name": "default", "template": entry}]
    pairs = [(value_at(item, ("name",)), value_at(item, ("template",))) for item in listed]
    return {name: text for name, text in pairs if isinstance(name, str) and isinstance(text, str)}
