"""Helpers for the tests. This module finds real tokenizers and outside data."""

import functools
import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
OUTSIDE_DATA = Path(os.environ.get("TOKVIZ_TEST_DATA", ROOT.parent / "shared" / "data")).absolute()
#: The audit event by which a helper tells the guards that only the full tier may use it.
NEEDS_MARKER = "tests.needs_marker"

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


def needs_marker(marker, action):
    """Fail the current test if it is in the fast tier. `action` completes the sentence "This test …"."""
    sys.audit(NEEDS_MARKER, marker, action)


def hub_file(name):
    """Return the path of a Hub model's tokenizer.json, by its id or the end of an id in HUB_IDS."""
    needs_marker("hub", f"uses the Hub model {name}")
    return _download(name)


def tokenizer_file(name):
    """Return the path of the tokenizer.json of a bundled sample or, failing that, of a Hub model."""
    sample = ROOT / "sample_configs" / f"{name}.json"
    return sample if sample.exists() else hub_file(name)


@functools.cache
def _download(name):
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repo = next((full for full in HUB_IDS if full.endswith(f"/{name}")), name)
    cached = try_to_load_from_cache(repo, "tokenizer.json")
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repo, "tokenizer.json"))
    except Exception as error:
        unavailable(f"cannot download {repo}: {error}")


def outside_file(relative):
    """Return the path of a third-party file that may not be redistributed, such as `tokenizers/phi3.json`."""
    needs_marker("outside_data", f"reads the outside file {relative}")
    path = OUTSIDE_DATA / relative
    if not path.exists():
        unavailable(f"{relative} is not in this repository; set TOKVIZ_TEST_DATA to a folder that has it")
    return path


def package_file(relative):
    """Return the path of a file that scripts/fetch_test_data.sh took from a published package."""
    needs_marker("outside_data", f"reads the third-party file {relative}")
    path = ROOT / ".test-data" / relative
    if not path.exists():
        unavailable(f"there is no .test-data/{relative}; `make test-full` fetches it")
    return path
