"""Train the four English sample tokenizers in sample_configs/. Needs `tokenizers` 0.23, which has trainers.

    apt-get install wordnet-base python3.11-doc
    python scripts/train_samples.py

The text is WordNet's definitions and examples, for everyday English, and Python's tutorial, for code.
"""

import argparse
import json
import re
import string
from collections.abc import Iterator
from pathlib import Path

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

OUT = Path(__file__).resolve().parent.parent / "sample_configs"
VOCAB_SIZE = 5000
ASCII = list(string.ascii_letters + string.digits + string.punctuation)

# Model-written. People try a tokenizer on such sentences first, and dictionaries have few of them.
EVERYDAY = """\
Hello, world! Hello there, how are you today? I'm fine, thanks. Say hello to my friend.
The quick brown fox jumps over the lazy dog. The cat sat on the mat.
A tokenizer splits text into tokens, and each token has an id. The model reads the ids.
We don't know what they're doing, but it's good and you'll like it. I've seen it. Please tell me why.
Disbelievers and nonbelievers stay unbelieving, disbelieving what unbelievers disbelieve.
"""


def read_text(root: Path) -> Iterator[str]:
    """Yield the training sentences and paragraphs from the packages that are installed under `root`."""
    for part in ("noun", "verb", "adj", "adv"):
        for line in (root / f"usr/share/wordnet/data.{part}").read_text().splitlines():
            definition, *examples = line.partition(" | ")[2].split('"')
            # Examples resemble ordinary text more than definitions do, so they count twice.
            for sentence in [definition, *examples[::2] * 2]:
                if sentence := sentence.strip(" ;:").replace("`", "'"):
                    yield sentence[0].upper() + sentence[1:] + ("." if sentence[-1].isalnum() else "")
    for page in sorted((root / "usr/share/doc/python3.11/html/_sources/tutorial").glob("*.txt")):
        yield from re.sub(r":\w+:|`|([-=*])\1{3,}", "", page.read_text()).split("\n\n") * 3
    yield from EVERYDAY.splitlines() * 100


def byte_bpe(text: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        text, trainers.BpeTrainer(vocab_size=VOCAB_SIZE - 1, initial_alphabet=alphabet)
    )
    tokenizer.add_special_tokens(["<|endoftext|>"])
    return tokenizer


def sentencepiece_bpe(text: list[str]) -> Tokenizer:
    specials = ["<unk>", "<s>", "</s>"]
    metaspace = pre_tokenizers.Metaspace(prepend_scheme="first")
    draft = Tokenizer(models.BPE())
    # As in SentencePiece's trainer, no token mixes letters with punctuation, and each digit is one token.
    draft.pre_tokenizer = pre_tokenizers.Sequence(
        [metaspace, pre_tokenizers.Split(Regex(r"▁?\p{L}+|\d|▁?[^\p{L}\d\s▁]+"), "removed", invert=True)]
    )
    reserved = specials + [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = trainers.BpeTrainer(
        vocab_size=VOCAB_SIZE, special_tokens=reserved, initial_alphabet=ASCII, limit_alphabet=len(ASCII) + 1
    )
    draft.train_from_iterator(text, trainer)

    # The trainer can reserve the byte tokens only as special tokens. Rebuild the model to make them normal.
    model = json.loads(draft.to_str())["model"]
    merges = [tuple(merge) for merge in model["merges"]]
    tokenizer = Tokenizer(
        models.BPE(model["vocab"], merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    tokenizer.add_special_tokens([AddedToken(token, normalized=False) for token in specials])
    tokenizer.pre_tokenizer = metaspace
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", [("<s>", 1)])
    tokenizer.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    return tokenizer


def wordpiece(text: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 2), ("[SEP]", 3)]
    )
    tokenizer.decoder = decoders.WordPiece()
    trainer = trainers.WordPieceTrainer(
        vocab_size=VOCAB_SIZE,
        special_tokens=["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
        initial_alphabet=[
            *sorted({c.lower() for c in ASCII}),
            *"東京日本中国人大语語文",
        ],  # BERT also has common Chinese characters
    )
    tokenizer.train_from_iterator(text, trainer)
    return tokenizer


def unigram(text: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.NFKC()
    words = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [*words, pre_tokenizers.Punctuation()]
    )  # for training only
    trainer = trainers.UnigramTrainer(
        vocab_size=VOCAB_SIZE,
        special_tokens=["<pad>", "</s>", "<unk>"],
        unk_token="<unk>",
        initial_alphabet=ASCII,
    )
    tokenizer.train_from_iterator(text, trainer)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(words)
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", "$A </s> $B </s>", [("</s>", 1)])
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer


def to_json(tokenizer: Tokenizer) -> str:
    """Return indented JSON, with each merge or scored token on one line and scores rounded to 4 decimals."""
    config = json.loads(tokenizer.to_str(), parse_float=lambda score: round(float(score), 4))
    text = json.dumps(config, indent=2, ensure_ascii=False)
    return re.sub(r'\[\n +(".*"),\n +(.+)\n +\]', r"[\1, \2]", text) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--root", type=Path, default=Path("/"), help="where the two packages are unpacked")
    text = list(read_text(parser.parse_args().root))
    for train in (wordpiece, byte_bpe, sentencepiece_bpe, unigram):
        path = OUT / f"{train.__name__.replace('_', '-')}.json"
        path.write_text(to_json(train(text)), encoding="utf-8")
        print(path.name, Tokenizer.from_file(str(path)).encode("Héllo, unbelievable tokenizers! 東京").tokens)


if __name__ == "__main__":
    main()
