"""Dialects: the ways in which programs differ when they run the same pipeline.

A file's *format* is its JSON schema, and decides what loads. A *dialect* decides what happens at run time.
Each difference is one field of `Dialect`. The field's default is what most programs do.
"""

from dataclasses import dataclass

from tokviz.engine.unicode import Tables
from tokviz.formats.json.schema import Format


@dataclass(frozen=True)
class Dialect:
    """The run-time behaviour of one version of one program."""

    #: The program that the engine imitates, and that the tests compare it with.
    runtime: str
    version: str
    #: The Unicode tables that the normalizers, pre-tokenizers and patterns use.
    unicode: Tables
    #: The program reports offsets and word ids. tokviz computes them in every dialect.
    reports_offsets: bool = False

    # Added tokens
    #: Special tokens are searched for in the text. Otherwise only a template or the caller can insert them.
    matches_special_tokens: bool = True
    #: An added token has the id that the file states. Otherwise the ids follow the model's vocabulary.
    keeps_stated_ids: bool = False
    #: An added token that is listed twice decodes to its normalized form, whichever entry came last.
    duplicate_token_stays_normalized: bool = False
    #: Decoding skips every token whose text equals a special token. Otherwise it goes by id.
    skips_special_tokens_by_text: bool = False
    #: After a `single_word` match is rejected, the search continues at its end, not inside it.
    skips_rejected_match: bool = False
    #: The search continues inside the whitespace that `rstrip` took, so that whitespace can be used twice.
    rescans_stripped_whitespace: bool = False
    #: An empty pattern, or an added token that normalizes to nothing, matches at every position.
    empty_string_matches: bool = False
    #: `lstrip` and `rstrip` also take the separators U+001C to U+001F, as Python's `strip` does.
    strips_separators: bool = False
    #: With `split_special_tokens`, no added token is searched for, not even one that is not special.
    splits_every_added_token: bool = False
    #: The longest token is extracted from the whole text first, and `lstrip` and `rstrip` take only ASCII
    #: whitespace. Otherwise the leftmost match wins.
    extracts_longest_token_first: bool = False

    # Normalizers and pre-tokenizers
    #: `Replace` also searches a text that is empty.
    replaces_in_empty_text: bool = False
    #: `Prepend` with an empty string detaches the first character from its source position.
    empty_prepend_loses_offset: bool = False
    #: A normalizer puts its result after the characters that an earlier step inserted before a piece.
    rewrites_after_inserted_text: bool = False
    #: `FixedLength` with a length of 0 is an error. Otherwise it does not split.
    fails_on_zero_length: bool = False

    # Models
    #: In BPE, byte tokens are put before an unknown token that precedes them in the text.
    byte_tokens_overtake_unknown: bool = False
    #: In BPE's byte fallback, an ASCII character's token replaces a missing byte token.
    ascii_replaces_byte_token: bool = False
    #: BPE dropout turns `ignore_merges` off.
    dropout_disables_ignore_merges: bool = False
    #: A token that extends past its word gets positions in the word as its offsets in the text.
    misplaces_overlong_tokens: bool = False

    # Decoding
    #: The decoders get an added token as `Verbatim`, and a skipped one as an empty `Verbatim`.
    marks_added_tokens_for_decoders: bool = False

    # The input
    #: A space is put before each word of pre-split input.
    prefixes_pre_split_words: bool = False
    #: An empty second text is ignored, so the first text gets the template of a single text.
    ignores_empty_pair: bool = False

    # Decoding in transformers
    #: Skipping special tokens also skips a prompt, from a first `<|startofprev|>` to `<|startoftranscript|>`.
    skips_whisper_prompt: bool = False

    # Truncation
    #: A `max_length` below the number of special tokens turns truncation off (an integer underflow).
    short_max_length_disables_truncation: bool = False
    #: A stride that is not below the window's length is an error. Otherwise there are no overflow windows.
    fails_on_long_stride: bool = False

    @property
    def label(self) -> str:
        """The program and its version, such as "tokenizers 0.23"."""
        return f"{self.runtime} {self.version}".strip()

    def __repr__(self) -> str:
        return f"<Dialect of {self.label}>"


TOKENIZERS_0_23 = Dialect(
    "tokenizers",
    "0.23",
    "tokenizers-0.23",
    reports_offsets=True,
    duplicate_token_stays_normalized=True,
    skips_special_tokens_by_text=True,
    skips_rejected_match=True,
    rescans_stripped_whitespace=True,
    empty_string_matches=True,
    empty_prepend_loses_offset=True,
    rewrites_after_inserted_text=True,
    fails_on_zero_length=True,
    byte_tokens_overtake_unknown=True,
    dropout_disables_ignore_merges=True,
    misplaces_overlong_tokens=True,
    short_max_length_disables_truncation=True,
    fails_on_long_stride=True,
)
TOKENIZERS_1_0 = Dialect(
    "tokenizers", "1.0", "tokenizers-1.0", replaces_in_empty_text=True, ascii_replaces_byte_token=True
)

#: A tokenizer.json runs in the dialect of the library version that writes its format.
DIALECT_OF_FORMAT: dict[Format, Dialect] = {"1.0": TOKENIZERS_0_23, "2.0": TOKENIZERS_1_0}
