"""Write the sample golden file: the ids of a port with two bugs, simulated with `tokenizers` 0.23."""

import json
from pathlib import Path

from tokenizers import Tokenizer

SAMPLES = Path(__file__).resolve().parent.parent / "sample_configs"
# Model-written.
TEXTS = [
    "Hello, world!",
    "The ferry leaves at seven.",
    "A café by the harbour",
    "Tokenizers split unbelievable words.",
    "naïve piñata",
    "東京 is a city",
    "It's 12:30, isn't it?",
    "A café in 東京, or 京 for short",
]

port = Tokenizer.from_file(str(SAMPLES / "wordpiece.json"))
port.normalizer.strip_accents = False
port.normalizer.handle_chinese_chars = False
cases = [json.dumps({"text": text, "ids": port.encode(text).ids}, ensure_ascii=False) for text in TEXTS]
(SAMPLES / "golden" / "wordpiece-port.json").write_text("[\n" + ",\n".join(cases) + "\n]\n", encoding="utf-8")
