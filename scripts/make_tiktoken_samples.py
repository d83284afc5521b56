"""Write the samples `tiktoken-ranks` and `tekken`, from the first merges of the sample `byte-bpe`.

    python -m scripts.make_tiktoken_samples

tokviz recognises the rank file by its hash. If the printed hash is new, put it into `SAMPLE` in
tokviz/runtimes/tiktoken_encodings.py.
"""

import base64
import hashlib
import json
from pathlib import Path

from tokviz.engine.text.byte_level import token_bytes
from tokviz.formats.vocabularies.rank_file import write_ranks

FOLDER = Path(__file__).resolve().parent.parent / "sample_configs"
RANKS, TEKKEN_RANKS, TEKKEN_SPECIAL_TOKENS = 1500, 1000, 20
TEKKEN_PATTERN = r" ?\p{Lu}*\p{Ll}+| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def tokens_by_rank() -> list[bytes]:
    """Return the 256 bytes, and then the result of each merge."""
    merges = json.loads((FOLDER / "byte-bpe.json").read_bytes())["model"]["merges"]
    merged = (token_bytes(left + right) for left, right in merges)
    return list(dict.fromkeys([*(bytes([byte]) for byte in range(256)), *merged]))


def tekken_json(tokens: list[bytes]) -> str:
    """Return a tekken.json with one entry on each line. As in real files, the last entries are not used."""
    config = {
        "pattern": TEKKEN_PATTERN,
        "num_vocab_tokens": len(tokens),
        "default_vocab_size": TEKKEN_RANKS + TEKKEN_SPECIAL_TOKENS,
        "default_num_special_tokens": TEKKEN_SPECIAL_TOKENS,
        "version": "v7",
    }
    names = ["<unk>", "<s>", "</s>", "[INST]", "[/INST]", "<pad>"]
    special = [{"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)]
    vocab = [
        {
            "rank": rank,
            "token_bytes": base64.b64encode(token).decode(),
            "token_str": token.decode() if token.isascii() else None,
        }
        for rank, token in enumerate(tokens)
    ]
    file = {"config": config, "special_tokens": special, "vocab": vocab}
    return json.dumps(file).replace('{"rank"', '\n{"rank"').replace(", \n", ",\n") + "\n"


def main() -> None:
    tokens = tokens_by_rank()
    rank_file = write_ranks({token: rank for rank, token in enumerate(tokens[:RANKS])})
    (FOLDER / "tiktoken-ranks.tiktoken").write_bytes(rank_file)
    (FOLDER / "tekken.json").write_text(tekken_json(tokens[: TEKKEN_RANKS + 50]), encoding="utf-8")
    print(hashlib.sha256(rank_file).hexdigest())


if __name__ == "__main__":
    main()
