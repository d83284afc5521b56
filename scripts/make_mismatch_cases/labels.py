"""The cause of each difference. The labels are model-labelled, from each program's source code."""

_SPACES = (
    "digits leading-space line-breaks next-line no-break other-digits separator space-run trailing-space"
)
_SPECIAL = "special-joined special-spaced"
_SENTENCEPIECE = ("sentencepiece", "transformers slow")
_TRANSFORMERS = ("transformers", "transformers slow")
_HUGGING_FACE = ("@huggingface/tokenizers", "@xenova/transformers")
_BERT = ("bert-tokenizer",)

#: Programs, models ("" for any), features, and the cause. The first row that fits decides.
_RULES = (
    # These have no list of added tokens, or are called without one.
    (("sentencepiece", "gpt-3-encoder", "js-tiktoken", *_BERT), "", _SPECIAL, "special-tokens-as-text"),
    # transformers 5 adds WhitespaceSplit. SentencePiece has remove_extra_whitespaces.
    (("transformers", *_SENTENCEPIECE), "flan", f"{_SPACES} {_SPECIAL}", "extra-whitespace"),
    # GPT2Tokenizer has only GPT-2's pattern, and no Digits step.
    (_TRANSFORMERS, "smollm2", "digits other-digits ligature", "step-skipped"),
    # The ports' Digits step matches \d, which is ASCII in JavaScript.
    (_HUGGING_FACE, "smollm2", "other-digits ligature", "pre-tokenizer-regex"),
    # SentencePiece splits only at spaces. JavaScript's \s has U+FEFF, and lacks U+0085.
    ((*_SENTENCEPIECE, *_HUGGING_FACE), "t5 xlmr", "next-line", "whitespace-class"),
    ((*_HUGGING_FACE, "gpt-3-encoder", "js-tiktoken"), "gpt2 roberta", "bom", "whitespace-class"),
    (_SENTENCEPIECE, "xlmr", "decomposed half-width", "charsmap-combining-marks"),
    # The ports' Precompiled step is NFKC with a list of control characters and spaces.
    (_HUGGING_FACE, "xlmr flan", "decomposed half-width joiner", "charsmap-skipped"),
    # BasicTokenizer applies NFC, and deletes every character whose category starts with C.
    (("transformers slow",), "multilingual", "decomposed", "unicode-normal-form"),
    (("transformers slow",), "", "new-emoji", "unassigned-dropped"),
    # They call toLowerCase, and charCodeAt.
    ((*_HUGGING_FACE, *_BERT), "", "sigma", "final-sigma"),
    (_HUGGING_FACE, "", "rare-chinese", "utf16-units"),
    # bert-tokenizer splits at each space, and an empty word is unknown.
    (_BERT, "", _SPACES, "extra-whitespace"),
    # It removes only the first occurrence of each accent.
    (_BERT, "", "accents other-marks", "strip-accents"),
    # Its control characters are only category Cc, and its punctuation is only category P.
    (_BERT, "", "bom format joiner", "characters-dropped"),
    (_BERT, "", "symbols", "punctuation-split"),
    # It has no code for Chinese characters or for long words, and it applies NFKC.
    (_BERT, "", "chinese rare-chinese", "cjk-split"),
    (_BERT, "", "long-word", "max-word-length"),
    (_BERT, "", "ligature", "unicode-normal-form"),
)


def causes_of(program: str, model: str, feature: str, number: int) -> list[str]:
    """Return the causes of a difference on text `number` of a feature. The list is empty if none is known."""
    if program == "gpt-tokenizer":  # Its default encoding is o200k_base.
        return ["other-vocabulary"]
    causes = [
        cause
        for programs, models, features, cause in _RULES
        if program in programs and model in (models.split() or [model]) and feature in features.split()
    ][:1]
    if (program, feature, number) == ("bert-tokenizer", "other-digits", 1):
        causes.append("unicode-normal-form")
    if (program, model) == ("sentencepiece", "xlmr"):  # fairseq renumbers SentencePiece's ids.
        causes.append("id-shift")
    return sorted(causes)
