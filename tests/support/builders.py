"""Small tokenizers that a test builds by hand or trains."""

import json

import tokenizers
from tokenizers.pre_tokenizers import ByteLevel

import tokviz


def build(model, **stages):
    return tokviz.load(json.dumps({"version": "1.0", "model": model, **stages}).encode())


def bpe(tokens, merges, **options):
    return build({"type": "BPE", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges, **options})


def trained_by_the_library(text, merges):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=256 + merges, min_frequency=2, initial_alphabet=ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator([text], trainer)
    return tokenizer
