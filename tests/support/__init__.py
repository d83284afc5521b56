"""Where the tests find real tokenizers and outside data."""

import functools
import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"

HUB_IDS = [
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "openai/whisper-tiny",
    "sentence-transformers/all-MiniLM-L6-v2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
]


def unavailable(reason):
    """Skip the test, except in CI, where everything must be there."""
    import pytest  # The second environment imports this package and has no pytest.

    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@functools.cache
def hub_file(name):
    """The tokenizer.json of a Hub model, by its id or the last part of one in HUB_IDS."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repo = next((full for full in HUB_IDS if full.endswith(f"/{name}")), name)
    cached = try_to_load_from_cache(repo, "tokenizer.json")
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repo, "tokenizer.json"))
    except Exception as error:
        unavailable(f"cannot download {repo}: {error}")


def outside_file(relative):
    """A third-party file that may not be redistributed, such as `tokenizers/phi3.json`."""
    path = Path(os.environ.get("TOKVIZ_TEST_DATA", ROOT.parent / "shared" / "data")) / relative
    if not path.exists():
        unavailable(f"{relative} is not in this repository; set TOKVIZ_TEST_DATA to a folder that has it")
    return path


def python_with_tokenizers_1():
    """The interpreter of the second environment: `tokenizers` 1.0.0, on another Python if there is one."""
    python = ROOT / ".venv-next" / "bin" / "python"
    if not python.exists():
        unavailable("there is no environment with tokenizers 1.0.0; `make test` creates it")
    return python
