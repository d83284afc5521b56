"""WordLevel: one token for each word."""

from tokviz.engine.models.base import MODELS, Model, Subwords


@MODELS.add
class WordLevel(Model):
    """Looks each word up whole; a word that is not in the vocabulary becomes the unknown token."""

    splits_words = False
    drops_spaces = True

    unk_token: str

    @property
    def unknown_id(self) -> int | None:
        return self.vocabulary.ids.get(self.unk_token)

    def tokenize(self, word: str) -> Subwords:
        id, size = self.vocabulary.ids.get(word), len(word.encode())
        if id is None:
            return (self._unknown(self.unk_token, word),), (size,), (self.unk_token,)
        return (id,), (size,), (word,)
