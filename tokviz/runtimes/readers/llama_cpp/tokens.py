"""The tokens of a GGUF file, with the types and roles that llama.cpp gives them when it loads the file.

llama.cpp does not trust the file alone. It recognises some tokens by their text, and some models by name.
"""

from collections import Counter
from collections.abc import Mapping
from enum import Flag, auto

from tokviz.errors import quote
from tokviz.formats.json.schema import Json
from tokviz.runtimes.readers.llama_cpp.header import Header


class Type(Flag):
    """The flags that llama.cpp gives a token (`llama_token_attr`). A token can have several."""

    NORMAL = auto()
    UNKNOWN = auto()
    CONTROL = auto()
    USER_DEFINED = auto()
    UNUSED = auto()
    BYTE = auto()
    LSTRIP = auto()
    RSTRIP = auto()


_UNDEFINED = Type(0)
SPECIAL = Type.CONTROL | Type.UNKNOWN
ADDED = SPECIAL | Type.USER_DEFINED
#: The types by their numbers in `tokenizer.ggml.token_type`.
_NUMBERED = dict(enumerate(list(Type)[:6], start=1))

#: The keys that name the token of each role. The last one that is present wins. GGUF writes "seperator".
_ROLE_KEYS = {
    **{role: [role] for role in ("bos", "eos", "eot", "eom", "mask", "fim_pad", "fim_rep", "fim_sep")},
    **{"unk": ["unknown"], "sep": ["seperator"], "pad": ["padding"]},
    **{"fim_pre": ["fim_pre", "prefix"], "fim_suf": ["fim_suf", "suffix"], "fim_mid": ["fim_mid", "middle"]},
}
_END_OF_TURN = (
    "<|eot_id|> <|im_end|> <|end|> <end_of_turn> <|endoftext|> <|end_of_text|> <EOT> _<EOT> [EOT] "
    "<｜end▁of▁sentence｜> <end_of_utterance>"
)
#: If the file names no token for one of these roles, llama.cpp looks for these texts.
_ROLE_TEXTS = {
    "eom": "<|eom_id|>",
    "fim_pre": "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> "
    "<|code_prefix|> <|prefix|>",
    "fim_suf": "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> "
    "<|code_suffix|> <|suffix|>",
    "fim_mid": "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> "
    "<|code_middle|> <|middle|>",
    "fim_pad": "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    "fim_rep": "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    "fim_sep": "<|file_sep|>",
}
_STOP_TEXTS = (
    f"{_END_OF_TURN} <|return|> <|call|> <|flush|> <|calls|> </s> <|eom_id|> [EOS] "
    "<eos> <turn|> <|tool_response>"
)
_STOP_ROLES = ("eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep")
_ALWAYS_SHOWN = "<|channel|> <|message|> <|start|> <|constrain|>"


class Tokens:
    """The `texts` of all tokens, their `ids`, their types, the id of each role, and the `stop_ids`."""

    def __init__(self, header: Header, default_roles: Mapping[str, int]) -> None:
        self._header, self.texts = header, _read_texts(header)
        self.ids = dict(zip(self.texts, range(len(self.texts)), strict=True))
        if len(self.ids) < len(self.texts):
            repeated, _ = Counter(self.texts).most_common(1)[0]
            raise header.error(f"the token {quote(repeated)} is listed twice, and llama.cpp aborts on that")
        numbers = (header.array("token_type", int, at_least=len(self.texts)) or [])[: len(self.texts)]
        #: The types of the tokens that are not plain normal tokens.
        self.types = {
            id: _NUMBERED.get(number, _UNDEFINED) for id, number in enumerate(numbers) if number != 1
        }
        self.stated_roles = self._read_roles()
        self.roles = {role: id for role, id in default_roles.items() if id < len(self.texts)}
        self.roles |= self.stated_roles
        self.notices: list[str] = []
        self._find_roles_by_text()
        self.stop_ids = self._find_stop_ids()
        self._mark_stripping_tokens()

    def type_of(self, id: int) -> Type:
        return self.types.get(id, Type.NORMAL)

    def ids_of(self, wanted: Type = _UNDEFINED, *, without: Type = _UNDEFINED) -> list[int]:
        """Return the ids that have the `wanted` type and none of `without`. Normal tokens are left out."""
        return sorted(id for id, type in self.types.items() if wanted in type and not type & without)

    def added_tokens(self) -> list[Json]:
        """Return the tokens that llama.cpp extracts from a text, as entries of `added_tokens`."""
        return [
            {
                "id": id,
                "content": self.texts[id],
                "single_word": False,
                "lstrip": Type.LSTRIP in type,
                "rstrip": Type.RSTRIP in type,
                "normalized": False,
                "special": bool(type & SPECIAL),
            }
            for id, type in sorted(self.types.items())
            if type & ADDED
        ]

    def _present(self, texts: str) -> list[int]:
        return [self.ids[text] for text in texts.split() if text in self.ids]

    def _add_type(self, id: int, type: Type) -> None:
        self.types[id] = self.type_of(id) | type

    def _read_roles(self) -> dict[str, int]:
        stated = (
            (role, self._header.value(f"{key}_token_id", int))
            for role, keys in _ROLE_KEYS.items()
            for key in keys
        )
        return {role: id for role, id in stated if id is not None and 0 <= id < len(self.texts)}

    def _find_roles_by_text(self) -> None:
        for role, texts in _ROLE_TEXTS.items():
            if role in self.roles or not (found := self._present(texts)):
                continue
            id = self.roles[role] = max(found)
            if len(found) > 1 and not all(self.type_of(other) & SPECIAL for other in found):
                self.notices.append(
                    f"llama.cpp makes one of {quote([self.texts[other] for other in found])} a control "
                    f"token, and a hash table decides which. tokviz guesses {quote(self.texts[id])}."
                )
            self._add_type(id, Type.CONTROL)
        for id, type in self.types.items():
            if Type.CONTROL in type and "unused" in self.texts[id]:
                self.types[id] |= Type.UNUSED

    def _find_stop_ids(self) -> tuple[int, ...]:
        """Return the ids that end generation. Those that are known by their text become control tokens."""
        stops = set(self._present(_STOP_TEXTS))
        for id in stops:
            self._add_type(id, Type.CONTROL)
        self.types |= dict.fromkeys(self._present(_ALWAYS_SHOWN), Type.USER_DEFINED)
        stops |= {self.roles[role] for role in _STOP_ROLES if role in self.roles}
        # In gpt-oss and Solar Open, <|end|> ends only a part of a turn. In Gemma 4, </s> is an HTML tag.
        has_calls = self._present("<|call|> <|calls|>") and self._present("<|return|> <|flush|>")
        for id in self._present("<|end|>") if has_calls else ():
            self.types[id] = Type.USER_DEFINED
            stops.remove(id)
        for id in self._present("</s>") if "<|tool_response>" in self.ids else ():
            self.types[id] = Type.NORMAL
            stops.remove(id)
        return tuple(sorted(stops))

    def _mark_stripping_tokens(self) -> None:
        """Mark the tokens that absorb the whitespace beside them. llama.cpp decides by the model's name."""
        header = self._header
        name, architecture = header.text("general.name").lower(), header.text("general.architecture")
        is_jina = any(f"jina-v2-{kind}" in header.text("pre") for kind in ("de", "es", "code"))
        masks: list[int] = []
        if is_jina or "nomic-bert-moe" in architecture or "jina-bert-v3" in architecture:
            masks = self._present("<mask>")
        elif "phi-3" in name or "phi3" in name:
            self._mark_phi3_tokens()
        elif "modern-bert" in name:
            masks = self._present("[MASK]")
        for id in masks:
            self._add_type(id, Type.LSTRIP)

    def _mark_phi3_tokens(self) -> None:
        unstripped = ("<unk>", "<s>", "<|endoftext|>")
        for needed in (*unstripped, "</s>"):
            if needed not in self.ids:
                raise self._header.error(
                    f"general.name says Phi-3, so llama.cpp needs the token {quote(needed)}"
                )
        for id in self.types:
            if self.texts[id] not in unstripped:
                self.types[id] |= Type.RSTRIP


def _read_texts(header: Header) -> list[str]:
    if not (texts := header.texts("tokens")):
        raise header.error("tokenizer.ggml.tokens is missing or empty")
    return texts if all(texts) else [text or f"[EMPTY_{id}]" for id, text in enumerate(texts)]
