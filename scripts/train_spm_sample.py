"""Train sample_configs/spm-model.model, a SentencePiece Unigram model, on the project's manual.

python scripts/train_spm_sample.py
"""

import io
import re
from pathlib import Path

import sentencepiece
from train_samples import ASCII, EVERYDAY, OUT


def sentences() -> list[str]:
    """Return the manual's lines of plain English, and some everyday sentences."""
    pages = sorted((Path(__file__).resolve().parent.parent / "docs").rglob("*.md"))
    lines = (
        re.sub(r"\]\(.*?\)|[][`*#|]", "", line) for page in pages for line in page.read_text().splitlines()
    )
    return [line for line in lines if line.isascii() and line.strip()] + EVERYDAY.splitlines() * 20


def main() -> None:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*sentences(), *ASCII]),
        model_writer=model,
        model_type="unigram",
        vocab_size=2000,
        character_coverage=1.0,
        normalization_rule_name="nmt_nfkc",
        user_defined_symbols=["<sep>"],
        num_threads=1,
        minloglevel=2,
    )
    (OUT / "spm-model.model").write_bytes(model.getvalue())


if __name__ == "__main__":
    main()
