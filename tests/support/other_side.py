"""The other side of a mismatch: the real library with a bug put in, or a small port that has a bug.

Nothing here uses tokviz. A bug is a function that changes a `Side`, or returns False if it cannot apply.
"""

import copy
import json
import re
import unicodedata
from dataclasses import dataclass, field

import tokenizers

LLAMA_3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_STAGES = ("normalizer", "pre_tokenizer", "post_processor")


@dataclass
class Side:
    config: dict
    text: str
    pair: str | None = None
    special: bool = True
    #: Turns the text into pre-split words.
    split: object = None
    as_text: bool = False
    #: Replaces the model: a word's stored form to its ids.
    port: object = None
    truncate: int = 0
    #: Applied to the finished ids.
    after: list = field(default_factory=list)

    @classmethod
    def of(cls, config, text, **options):
        small = {key: copy.deepcopy(value) for key, value in config.items() if key != "model"}
        return cls({**small, "model": dict(config["model"])}, text, **options)

    @property
    def model(self):
        return self.config["model"]

    @property
    def kind(self):
        is_unigram = isinstance(self.model["vocab"], list)
        return "Unigram" if is_unigram else "BPE" if "merges" in self.model else "WordPiece"

    def steps(self, slot, *types):
        found = self.config.get(slot)
        members = found.get("normalizers") or found.get("pretokenizers") or [found] if found else []
        return [step for step in members if not types or step["type"] in types]

    def set_steps(self, slot, steps):
        key = "normalizers" if slot == "normalizer" else "pretokenizers"
        self.config[slot] = {"type": "Sequence", key: steps}

    def remove(self, slot, *types):
        had = bool(self.steps(slot, *types))
        self.set_steps(slot, [step for step in self.steps(slot) if step["type"] not in types])
        return had

    def special_ids(self):
        return [token["id"] for token in self.config["added_tokens"] if token["special"]]

    def marker(self, *names):
        return next(
            (t["id"] for name in names for t in self.config["added_tokens"] if t["content"] == name), None
        )

    def ids(self, libraries=None):
        """Return this side's ids. `libraries` caches loaded files, because loading is most of the cost."""
        libraries = {} if libraries is None else libraries
        flags = {key: value for key, value in self.model.items() if key not in ("vocab", "merges")}
        key = (id(self.model["vocab"]), json.dumps([flags, self.config["added_tokens"]]))
        is_normalized = any(token["normalized"] for token in self.config["added_tokens"])
        key += (json.dumps(self.config["normalizer"]) if is_normalized else "",)
        if key not in libraries:
            libraries[key] = tokenizers.Tokenizer.from_str(json.dumps(self.config))
        library = libraries[key]
        empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
        stages = tokenizers.Tokenizer.from_str(
            json.dumps({**self.config, "added_tokens": [], "model": empty})
        )
        for slot in _STAGES:
            setattr(library, slot, getattr(stages, slot))
        library.enable_padding(**stages.padding) if stages.padding else library.no_padding()
        library.enable_truncation(**stages.truncation) if stages.truncation else library.no_truncation()
        if self.truncate:
            library.enable_truncation(self.truncate)
        library.encode_special_tokens = self.as_text
        ids = self._ported(library) if self.port else self._encoded(library)
        for change in self.after:
            ids = change(ids)
        return ids

    def _encoded(self, library):
        texts = (
            [t and self.split(t) for t in (self.text, self.pair)] if self.split else (self.text, self.pair)
        )
        return library.encode(*texts, is_pretokenized=bool(self.split), add_special_tokens=self.special).ids

    def _ported(self, library):
        library.no_padding()
        frame = library.encode("a", add_special_tokens=self.special)
        body = [i for i, sequence in enumerate(frame.sequence_ids) if sequence == 0]
        text = library.normalizer.normalize_str(self.text) if library.normalizer else self.text
        words = library.pre_tokenizer.pre_tokenize_str(text) if library.pre_tokenizer else [(text, None)]
        ids = [id for word, _ in words for id in self.port(library, word)]
        return frame.ids[: body[0]] + ids + frame.ids[body[-1] + 1 :]


FAULTS = {}


def fault(cause):
    def register(change):
        FAULTS.setdefault(cause, []).append(change)
        return change

    return register


def text_fault(cause, *rewrites, needs=lambda side: True):
    for rewrite in rewrites:

        def change(side, rewrite=rewrite):
            side.text, side.pair = rewrite(side.text), side.pair and rewrite(side.pair)
            return needs(side)

        fault(cause)(change)


def _has_marker(side):
    return bool(side.steps("pre_tokenizer", "Metaspace") or side.steps("normalizer", "Prepend"))


text_fault("trailing-newline", lambda t: t + "\n", lambda t: t.removesuffix("\n"))
text_fault("crlf", lambda t: re.sub(r"(?<!\r)\n", "\r\n", t), lambda t: t.replace("\r\n", "\n"))
text_fault("escapes-literal", lambda t: t.replace("\n", "\\n"), lambda t: t.replace("\\n", "\n"))
text_fault(
    "leading-space-merged", lambda t: t.removeprefix(" "), lambda t: re.sub("^ ", "  ", t), needs=_has_marker
)
text_fault("extra-whitespace", lambda t: re.sub(" +", " ", t).strip(" "), needs=_has_marker)
text_fault(
    "characters-dropped",
    lambda t: re.sub("[\n\r\t]", "", t),
    lambda t: "".join(c for c in t if unicodedata.category(c)[0] != "S"),
    lambda t: t.encode("ascii", "ignore").decode(),
)
text_fault(
    "mojibake",
    lambda t: t.encode().decode("cp1252", "replace"),
    lambda t: t.encode().decode("latin-1"),
    lambda t: t.encode("cp1252", "replace").decode("cp1252"),
)
text_fault(
    "unicode-normal-form",
    *(lambda t, f=f: unicodedata.normalize(f, t) for f in ("NFC", "NFD", "NFKC", "NFKD")),
)
text_fault(
    "charsmap-combining-marks",
    lambda t: unicodedata.normalize("NFC", t),
    needs=lambda side: bool(side.steps("normalizer", "Precompiled")),
)
fault("unicode-normal-form")(lambda side: side.remove("normalizer", "NFC", "NFKC"))
fault("charsmap-skipped")(lambda side: side.remove("normalizer", "Precompiled"))
fault("dummy-prefix-omitted")(lambda side: side.remove("normalizer", "Prepend"))
fault("pre-tokenizer-regex")(lambda side: side.remove("pre_tokenizer", "Digits"))
fault("extra-whitespace")(lambda side: _has_marker(side) and side.remove("pre_tokenizer", "WhitespaceSplit"))
fault("special-tokens-omitted")(lambda side: setattr(side, "special", not side.special))
fault("special-tokens-as-text")(lambda side: setattr(side, "as_text", True))
fault("is-split-into-words")(lambda side: setattr(side, "split", str.split))
fault("truncation")(lambda side: setattr(side, "truncate", 9))
fault("truncation")(lambda side: side.config.update(truncation=None))
fault("padding")(lambda side: side.config.update(padding=None))
for _cut in (4, 9, 13):
    fault("piecewise-encoding")(
        lambda side, k=_cut: not side.pair and setattr(side, "split", lambda t: [t[:k], t[k:]])
    )


@fault("extra-whitespace")
def _split_at_whitespace(side):
    steps = side.steps("pre_tokenizer")
    side.set_steps("pre_tokenizer", [{"type": "WhitespaceSplit"}, *steps])
    return [step["type"] for step in steps] == ["Metaspace"]


@fault("prefix-after-special")
def _other_legacy(side):
    if not any(token["content"] in side.text for token in side.config["added_tokens"]):
        return False
    if side.remove("normalizer", "Prepend"):
        step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
        return side.set_steps("pre_tokenizer", [step])
    for step in side.steps("pre_tokenizer", "Metaspace"):
        return step.update(prepend_scheme="always" if step.get("prepend_scheme") == "first" else "first")
    return False


@fault("dummy-prefix-omitted")
def _never(side):
    for step in side.steps("pre_tokenizer", "Metaspace"):
        step.update(prepend_scheme="always" if step.get("prepend_scheme") == "never" else "never")


@fault("add-prefix-space")
def _prefix_space(side):
    for step in side.steps("pre_tokenizer", "ByteLevel"):
        step["add_prefix_space"] = not step["add_prefix_space"]


def _with_pattern(pattern):
    def change(side):
        if not (found := side.steps("pre_tokenizer", "ByteLevel")):
            return False
        split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        steps = [split] if pattern not in ("gpt2", None) else []
        return side.set_steps("pre_tokenizer", [*steps, {**found[0], "use_regex": pattern == "gpt2"}])

    return change


for _pattern in ("gpt2", LLAMA_3, LLAMA_3.replace("{1,3}", ""), None):
    fault("pre-tokenizer-regex")(_with_pattern(_pattern))


def _strips(bert):
    return bert["lowercase"] if bert["strip_accents"] is None else bert["strip_accents"]


@fault("lowercase")
def _lowercase(side):
    for bert in side.steps("normalizer", "BertNormalizer"):
        return bert.update(strip_accents=_strips(bert), lowercase=not bert["lowercase"])
    if not side.remove("normalizer", "Lowercase"):
        side.set_steps("normalizer", [*side.steps("normalizer"), {"type": "Lowercase"}])
    return None


@fault("strip-accents")
def _accents(side):
    for bert in side.steps("normalizer", "BertNormalizer"):
        return bert.update(strip_accents=not _strips(bert))
    if not side.remove("normalizer", "StripAccents"):
        side.set_steps("normalizer", [*side.steps("normalizer"), {"type": "NFD"}, {"type": "StripAccents"}])
    return any(unicodedata.category(char) == "Mn" for char in unicodedata.normalize("NFD", side.text))


@fault("cjk-split")
def _ideographs(side):
    for bert in side.steps("normalizer", "BertNormalizer"):
        bert["handle_chinese_chars"] = not bert["handle_chinese_chars"]


_ASCII = {"type": "Split", "pattern": {"Regex": r"[!-/:-@\[-`{-~]"}, "behavior": "Isolated", "invert": False}
for _more in ([], [_ASCII]):
    fault("punctuation-split")(
        lambda side, more=_more: (
            side.remove("pre_tokenizer", "BertPreTokenizer")
            and side.set_steps("pre_tokenizer", [{"type": "WhitespaceSplit"}, *more])
        )
    )
for _flags in ((False, False), (True, False), (False, True), (True, True)):
    fault("lstrip-rstrip")(
        lambda side, flags=_flags: [
            t.update(lstrip=flags[0], rstrip=flags[1]) for t in side.config["added_tokens"]
        ]
    )


@fault("added-tokens-ignored")
def _only_special(side):
    """Rename the non-special added tokens so that no text contains them. The other tokens keep their ids."""
    for token in side.config["added_tokens"]:
        if not token["special"]:
            token["content"] = (
                f"\U000f0000{token['id']}" if token["content"] not in side.model["vocab"] else ""
            )


def _flip(flag):
    return lambda side: side.kind == "BPE" and side.model.update({flag: not side.model.get(flag)})


fault("ignore-merges")(_flip("ignore_merges"))
fault("fuse-unk")(_flip("fuse_unk"))
fault("byte-fallback")(lambda side: side.model.update(byte_fallback=not side.model.get("byte_fallback")))
fault("byte-fallback")(
    lambda side: (
        bool(side.model.get("byte_fallback"))
        and side.kind == "BPE"
        and side.model.update(byte_fallback=False, unk_token=None)
    )
)
fault("end-of-word-suffix")(
    lambda side: bool(side.model.get("end_of_word_suffix")) and side.model.update(end_of_word_suffix=None)
)


def port_fault(cause, kind):
    def register(port):
        def change(side):
            side.port = lambda library, word: port(side, library, word)
            has_added = any(token["content"] in side.text for token in side.config["added_tokens"])
            is_plain = not (has_added or side.pair or side.split or side.model.get("end_of_word_suffix"))
            return side.kind == kind and is_plain

        return fault(cause)(change)

    return register


@port_fault("greedy-longest-match", "BPE")
def _greedy(side, library, word):
    while word:
        size = next((n for n in range(len(word), 0, -1) if word[:n] in side.model["vocab"]), 1)
        yield from (
            (token.id for token in library.model.tokenize(word[0]))
            if size == 1
            else [side.model["vocab"][word[:size]]]
        )
        word = word[size:]


@port_fault("merges-left-to-right", "BPE")
def _leftmost(side, library, word):
    if side.model.get("ignore_merges") and word in side.model["vocab"]:
        return [side.model["vocab"][word]]
    merges = side.__dict__.setdefault("pairs", set())
    merges.update(
        () if merges else (tuple(m.split(" ") if isinstance(m, str) else m) for m in side.model["merges"])
    )
    parts = [token.value for char in word for token in library.model.tokenize(char)]
    while (i := next((i for i in range(len(parts) - 1) if tuple(parts[i : i + 2]) in merges), -1)) >= 0:
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return [side.model["vocab"][part] for part in parts]


@port_fault("wordpiece-partial-unk", "WordPiece")
def _partial(side, library, word):
    unknown = side.model["vocab"][side.model["unk_token"]]
    for size in range(len(word), 0, -1):
        if unknown not in (ids := [token.id for token in library.model.tokenize(word[:size])]):
            return ids + [unknown] * (size < len(word))
    return [unknown]


@port_fault("fuse-unk", "Unigram")
def _unfused(side, library, word):
    for token in library.model.tokenize(word):
        yield from [token.id] * (len(token.value) if token.id == side.model["unk_id"] else 1)


def id_fault(cause):
    def register(change):
        return fault(cause)(lambda side: side.after.append(lambda ids: change(side, ids)))

    return register


_BOS = ("<s>", "[CLS]", "<|bos|>", "<|startoftranscript|>", "<|im_start|>", "<|endoftext|>")
_EOS = ("</s>", "[SEP]", "<|eos|>", "<|im_end|>", "<|endoftext|>")


def _some(id):
    return [] if id is None else [id]


id_fault("double-bos")(lambda side, ids: ids[:1] + ids if ids[0] == side.marker(*_BOS) else ids)
id_fault("double-bos")(lambda side, ids: ids[1:] if ids[0] == ids[1] == side.marker(*_BOS) else ids)
id_fault("bos-eos-flags")(lambda side, ids: _some(side.marker(*_BOS)) + ids)
id_fault("bos-eos-flags")(lambda side, ids: ids + _some(side.marker(*_EOS)))
id_fault("bos-eos-flags")(lambda side, ids: ids[1:] if ids[0] == side.marker(*_BOS) else ids)
id_fault("bos-eos-flags")(lambda side, ids: ids[:-1] if ids[-1] == side.marker(*_EOS) else ids)
id_fault("id-shift")(lambda side, ids: [id + 1 for id in ids])
id_fault("id-shift")(lambda side, ids: [id if id in side.special_ids() else id + 1000 for id in ids])
id_fault("padding")(lambda side, ids: ids + _some(side.marker("[PAD]", "<pad>", *_EOS)) * 7)
id_fault("padding")(lambda side, ids: _some(side.marker("[PAD]", "<pad>", *_EOS)) * 7 + ids)


@fault("special-template")
def _other_template(side):
    markers = [
        t["id"]
        for t in side.config["added_tokens"]
        if t["special"] and not re.search("(?i)pad|unk", t["content"])
    ]
    side.after.append(lambda ids: [markers[-1], markers[0], *ids, markers[-1]])
    side.config["post_processor"] = None
    return len(markers) > 1 and side.pair is None
