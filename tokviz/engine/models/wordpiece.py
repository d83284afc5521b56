"""WordPiece: takes the longest match first."""

from collections.abc import Iterator

from tokviz.engine.models.base import MODELS, Model, Subwords
from tokviz.formats.json.schema import Count, FieldError, type_error

#: One lookup: the start and end in the word, the stored form that was tried, and its id if it was found.
Lookup = tuple[int, int, str, int | None]


@MODELS.add
class WordPiece(Model):
    """Takes the longest vocabulary entry that starts the word, and repeats that on the rest. If any part has
    no match, the whole word becomes the unknown token.
    """

    drops_spaces = True

    unk_token: str
    continuing_subword_prefix: str
    max_input_chars_per_word: Count | None

    def load_errors(self) -> Iterator[FieldError]:
        if self.format == "1.0" and self.max_input_chars_per_word is None:
            yield type_error((*self.keys, "max_input_chars_per_word"), None, "a whole number")
        if self.format == "2.0" and isinstance(self.vocab, dict) and not any(self.vocab):
            yield self.load_error("format 2.0 needs at least one token here", "vocab")

    @property
    def unknown_id(self) -> int | None:
        return self.vocabulary.ids.get(self.unk_token)

    @property
    def subword_prefix(self) -> str:
        return self.continuing_subword_prefix

    def is_too_long(self, word: str) -> bool:
        return self.max_input_chars_per_word is not None and len(word) > self.max_input_chars_per_word

    def tokenize(self, word: str, log: list[Lookup] | None = None) -> Subwords:
        found = None if self.is_too_long(word) else self._match(word, log)
        return found or ((self._unknown(self.unk_token, word),), (len(word.encode()),), (self.unk_token,))

    def _match(self, word: str, log: list[Lookup] | None) -> Subwords | None:
        """Return the word's tokens, or None if some part of the word has no match."""
        vocabulary = self.vocabulary
        find = vocabulary.ids.get
        ids, sizes, tokens = [], [], []
        start, prefix = 0, ""
        while start < len(word):
            for end in reversed(vocabulary.ends(word, start, prefix)):
                token = prefix + word[start:end]
                id = find(token)
                if log is not None:
                    log.append((start, end, token, id))
                if id is not None:
                    break
            else:
                return None
            ids.append(id)
            sizes.append(len(word[start:end].encode()))
            tokens.append(token)
            start, prefix = end, self.continuing_subword_prefix
        return tuple(ids), tuple(sizes), tuple(tokens)
