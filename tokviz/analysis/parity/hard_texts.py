"""Natural texts on which programs that read the same model often disagree. They are model-written."""

from tokviz.analysis.example_texts import EXAMPLES
from tokviz.engine.tokenizer import Tokenizer

_TEXTS = (
    "Hello world",
    " Hello world",
    "Hello world ",
    "Hello  world",
    "Hello\nworld\n",
    "Name\tValue",
    "Steps:\n\n1. Mix\n2. Bake",
    "Total:   42",
    "Call 77777 or 1000000 in 2024",
    "It's Zoë's café, isn't it?",
    "I'M SURE THEY'LL GO",
    "Wait... what?! (Really.)",
    "camelCase snake_case kebab-case",
    "if (x) {\n    return 1;\n}\n\n\n",
    "Price: €5, or $6.50",
    "ΟΔΥΣΣΕΥΣ and Привет",
    "Vie\u0323\u0302t Nam and か\u3099き",
    "日本語の文章。中文句子，한국어 문장",
    "A ﬁ\u0301ne day",
    "New emoji 🫠 and 🫩 here",
    "Math 𝐀𝐁 and rare 𠮷 signs",
    "Two\u3000wide\u2003spaces\u0085and\u2028lines",
    "A \x07bell, a \ufffd sign and a ▁ mark",
    "Pneumonoultramicroscopicsilicovolcanoconiosis" * 3,
    "A long text goes on. " * 150,
)
_MOST_ADDED_TOKENS = 6


def hard_texts(tokenizer: Tokenizer) -> list[str]:
    """Return the built-in texts, and texts that contain some of the tokenizer's own added tokens."""
    added = list(tokenizer.added.ids)
    chosen = dict.fromkeys([*tokenizer.info.roles.values(), *added[:_MOST_ADDED_TOKENS], *added[-2:]])
    around = (text for token in chosen for text in (f"Hello{token}world", f"Hello {token} world"))
    return [*_TEXTS, *EXAMPLES.values(), *around]
