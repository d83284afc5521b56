"""What a rule is given: the file being checked, and sample texts to encode with it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice

from tokviz.engine.encoding import Encoding
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.schema import FieldError, InvalidTokenizerError, Json
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.model_info import ModelInfo

ORDINARY = ("Hello world", "the quick brown fox jumps over the lazy dog", "THE YEAR 2024", "a b", "a", "123")
UNUSUAL = (
    "Hello, wörld!",
    " two  spaces \n\tand a tab ",
    "東京 مرحبا 🤗",
    "e\u0301 ﬁ İ ²\x00",
    "",
    " ",
    "\n",
)
#: Together these characters contain every byte that UTF-8 uses. The familiar ones come first.
CHARACTERS = tuple(
    dict.fromkeys(
        [
            *"zZ7!é中🤗 \n",
            *map(chr, [*range(0x21, 0x7F), *range(0xA1, 0x100), *range(0x21), *range(0x7F, 0xA1)]),
            *map(chr, [*range(0x101, 0x800, 0x40), 0x905, *range(0x1200, 0x10000, 0x1000)]),
            *map(chr, [0xA66E, 0x13000, 0x40000, 0x80000, 0xF0000, 0x100000]),
        ]
    )
)
#: Repeated problems become one finding with one example text, so a few searches are enough.
_MAX_SEARCHES = 200


class RuleContext:
    """A rule's argument: the parsed file, its tokenizer, and helpers that encode sample texts.

    If the file does not load, `loaded` is None and `load_errors` has the reasons.
    """

    def __init__(
        self,
        config: Json,
        *,
        text: str | None = None,
        notices: Sequence[str] = (),
        similar: Tokenizer | None = None,
        bundle: Bundle | None = None,
        info: ModelInfo | None = None,
    ) -> None:
        """Try to build the tokenizer of `config`. `text` is the file's raw JSON.

        The vocabulary and the merges of the tokenizer `similar` are reused if they are unchanged.
        """
        self.config, self.text, self.notices = config, text, notices
        #: The model's files, and what they say about it. Only "folder" rules read them.
        self.bundle, self.info = bundle or Bundle("", {}), info or ModelInfo()
        self.progress: Callable[[int, int], None] | None = None
        self._searches = 0
        self.load_errors: tuple[FieldError, ...] = ()
        self.loaded: Tokenizer | None = None
        try:
            self.loaded = similar.with_config(config) if similar else Tokenizer(config)
        except InvalidTokenizerError as error:
            self.load_errors = error.faults

    @property
    def tok(self) -> Tokenizer:
        """The file's tokenizer. Rules of the phases "file" and "load" must not use it."""
        assert self.loaded, "the file does not load, so it has no tokenizer"
        return self.loaded

    def variant(self, **changes: object) -> Tokenizer:
        """Return the tokenizer with some top-level JSON keys replaced, as in `variant(padding=None)`."""
        return self.tok.with_config({**self.config, **changes})

    @cached_property
    def bare(self) -> Tokenizer:
        """The tokenizer without truncation, padding and post-processor. It gives only the model's tokens."""
        return self.variant(truncation=None, padding=None, post_processor=None)

    def encode(self, text: str) -> Encoding | None:
        """Return the model's tokens, or None if the tokenizer fails on the text."""
        try:
            return self.bare.encode(text)
        except TokvizError:
            return None

    def ids(self, text: str) -> list[int]:
        encoding = self.encode(text)
        return [] if encoding is None else encoding.ids

    def words(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        """Return a (source text, word) pair for each word that reaches the model."""
        pieces = split_into_words(self.tok.parts, texts)
        rows = zip(pieces.source.tolist(), pieces.texts.tolist(), pieces.added.tolist(), strict=True)
        return [(texts[source], self.tok.model.input_form(word)) for source, word, added in rows if added < 0]

    def text_of(self, token: str) -> str:
        """Return the text that a stored token represents: `Ġthe` gives ` the`."""
        return self.tok.spelling.read(token).data.decode(errors="ignore")

    def text_for(self, token: str) -> str | None:
        """Return a text that produces the token, or None. Only variants of the token's text are tried."""
        self._searches += 1
        if self._searches > _MAX_SEARCHES:
            return None
        text = self.text_of(token)
        candidates = (text.strip(), text, *(word + text for word in self.own_words[:1]))
        return next((each for each in candidates if self.tok.token_to_id(token) in self.ids(each)), None)

    @cached_property
    def own_words(self) -> list[str]:
        """Sample words from the vocabulary, for testing tokenizers that were not made for English."""
        tok, ids = self.tok, self.tok.model.vocabulary.ids
        spread = [*islice(ids, 0, None, max(len(ids) // 40, 1)), *islice(ids, 400)]
        plain = (token for token in spread if token not in tok.added.ids and ids[token] != tok.unk_id)
        texts = (self.text_of(token).strip() for token in plain if len(token) <= 40)
        usable = dict.fromkeys(text for text in texts if text and text.isprintable())
        return sorted(usable, key=lambda text: not text.isalnum())[:24]

    @cached_property
    def ordinary(self) -> list[str]:
        """Texts that any working tokenizer should handle: plain English and the vocabulary's words."""
        return list(dict.fromkeys([*ORDINARY, " ".join(self.own_words[:3]) or "a", *self.own_words]))

    @cached_property
    def probes(self) -> list[str]:
        """A short list of test texts: ordinary texts, unusual texts and the added tokens."""
        added = [token.content for token in self.tok.parts.added_tokens[:20] if len(token.content) <= 40]
        return [*self.ordinary[:12], *UNUSUAL, *filter(None, [" ".join(added), "".join(added)])]
