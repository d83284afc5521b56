"""The sample tokenizers that come with tokviz. `tokviz --help` lists them, so keep the imports light."""

from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.bundle import Bundle

SAMPLES = {
    "wordpiece": "WordPiece, like BERT: lower-cased, ## continues a word",
    "byte-bpe": "Byte-level BPE, like GPT-2: Ġ is a space, and nothing is unknown",
    "sentencepiece-bpe": "SentencePiece-style BPE with byte fallback, like Llama: ▁ is a space",
    "unigram": "Unigram, like T5: the most likely way to split each word wins",
    "spm-model": "A SentencePiece .model file, as sentencepiece reads it: Unigram with a character map",
    "gguf": "A GGUF file, as llama.cpp reads it: byte-level BPE with a chat template",
    "tiktoken-ranks": "A tiktoken rank file, like GPT-4's: no merge list, only a rank for each token",
    "tekken": "A tekken.json, like Mistral's: tiktoken's ranks, after the special tokens",
    "wordlevel-stories": "WordLevel with 88 whole words; every other word is unknown",
    "wordpiece-opcodes": "WordPiece for x86 opcodes, such as push mov call",
    "model-folder": "A chat model's folder, whose config makes transformers add a space before the text",
    "bpe-broken": "A byte-fallback BPE with seven problems: it does not load until it is repaired",
}


@dataclass(frozen=True)
class Sample:
    name: str
    description: str
    path: Path


def app_folder() -> Path:
    """Return the folder that contains app.py, pages/ and sample_configs/.

    The folder is inside the package in a wheel, and above the package in a checkout.
    """
    package = Path(__file__).resolve().parents[2]
    return package / "_app" if (package / "_app").is_dir() else package.parent


def samples() -> tuple[Sample, ...]:
    folder = app_folder() / "sample_configs"
    paths = {path.stem: path for path in folder.iterdir()}
    return tuple(Sample(name, description, paths[name]) for name, description in SAMPLES.items())


def read_sample(name: str) -> Bundle:
    """Return the bundle of the sample with this name. The name is never used as a path, so it is safe."""
    from tokviz.formats.sources.folder import read_path

    for sample in samples():
        if sample.name == name:
            return replace(read_path(sample.path), name=name)
    raise TokvizError(f"There is no sample {quote(name)}. The samples are {', '.join(SAMPLES)}.")
