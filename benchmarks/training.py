"""The Learn page's BPE trainer beside the library's: `python -m benchmarks.training`."""

import os
import random
import sys
import time
from pydoc_data.topics import topics

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokviz.analysis.learn.training import train

MERGES = 500
SIZE = 100_000
MOST_TIMES_SLOWER = 5


def library(text: str) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=256 + MERGES, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([text], trainer)


def main() -> int:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    draw = random.Random(0)
    texts = {
        "English": " ".join(topics.values())[:SIZE],
        "random ideographs": "".join(chr(draw.randrange(0x4E00, 0x9FA0)) for _ in range(SIZE // 3)),
        "one word of DNA": "".join(draw.choices("ACGT", k=SIZE)),
    }
    train("warm up", 1)
    ratios = []
    for name, text in texts.items():
        start = time.process_time()
        train(text, MERGES)
        middle = time.process_time()
        library(text)
        ours, theirs = middle - start, time.process_time() - middle
        ratios.append(ours / theirs)
        print(f"{name:18} {ours:5.2f} s of CPU, {ratios[-1]:4.1f} times the library's")
    return max(ratios) > MOST_TIMES_SLOWER


if __name__ == "__main__":
    sys.exit(main())
