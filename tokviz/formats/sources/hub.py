"""Download a tokenizer from the Hugging Face Hub, or take it from the cache if the Hub is unavailable."""

import os
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.detect import CONVERT
from tokviz.formats.sources.files import check_size, read_file

Progress: TypeAlias = Callable[[int, int | None], None]
"""Called with the bytes downloaded so far and the total, if known, in the caller's own thread."""

_T = TypeVar("_T")
_REPO = r"\w[\w.-]{0,95}(?:/\w[\w.-]{0,95})?"
_ID = re.compile(rf"({_REPO})(?:@(\w[\w./+-]*))?", re.ASCII)
_PAGE = re.compile(
    rf"(?i:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co|hf:/)/({_REPO}?)"
    r"(?:/(?:tree|blob|resolve|raw)/(\w[\w.+-]*))?(?:/tokenizer\.json)?/?(?:[?#].*)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Preset:
    """A model that the picker offers with one click."""

    id: str
    label: str
    description: str


PRESETS = (
    Preset("google-bert/bert-base-uncased", "BERT", "WordPiece, lower-cased"),
    Preset("openai-community/gpt2", "GPT-2", "byte-level BPE"),
    Preset("FacebookAI/roberta-base", "RoBERTa", "byte-level BPE with a template"),
    Preset("google-t5/t5-small", "T5", "Unigram"),
    Preset("FacebookAI/xlm-roberta-base", "XLM-R", "Unigram, 100 languages"),
    Preset("google-bert/bert-base-multilingual-cased", "mBERT", "WordPiece, 104 languages"),
    Preset("answerdotai/ModernBERT-base", "ModernBERT", "byte-level BPE with NFC"),
    Preset("HuggingFaceTB/SmolLM2-135M-Instruct", "SmolLM2", "byte-level BPE with chat tokens"),
    Preset("openai/whisper-tiny", "Whisper", "byte-level BPE with many added tokens"),
    Preset("sentence-transformers/all-MiniLM-L6-v2", "MiniLM", "WordPiece that pads and truncates"),
)


class HubUnavailableError(TokvizError):
    """The Hub cannot be reached or does not know the name, so the name may be a mistyped path or sample."""


def parse_hub_id(text: str) -> tuple[str, str | None] | None:
    """Return the repository and revision of a Hub id or page address, or None for any other text.

    `"gpt2@main"` gives `("gpt2", "main")`.
    """
    match = _PAGE.fullmatch(text.strip()) or _ID.fullmatch(text.strip())
    if not match or ".." in text or "--" in match[1] or re.search(r"[.-](/|$)|\.git$", match[1]):
        return None
    return match[1], match[2]


def is_hub_address(text: str) -> bool:
    """Return whether the text is the address of a model's page, with or without `https://`."""
    return _PAGE.fullmatch(text.strip()) is not None


def read_hub(hub_id: str, *, progress: Progress | None = None) -> Bundle:
    """Download a tokenizer.json. The id is never used as a path, so it may come from a web page."""
    parsed = parse_hub_id(hub_id)
    if parsed is None:
        raise TokvizError(
            f"{quote(hub_id)} is not a Hub id. A Hub id looks like openai-community/gpt2, "
            "optionally followed by @revision."
        )
    repo, revision = parsed
    name = f"{repo}@{revision}" if revision else repo
    try:
        path, notices = _fetch(repo, revision, progress), tuple[str, ...]()
    except _RequestError as failure:
        path, notices = _cached_or_explain(repo, revision, failure.error), _cache_notices(failure.error)
    return Bundle.of(name, read_file(path).data, notices=notices)


class _RequestError(Exception):
    """An error of the Hub client. The wrapper tells it from an error in the caller's `progress`."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


def _fetch(repo: str, revision: str | None, progress: Progress | None) -> str:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    # This request gives the size before the download. It also fails at once, where a download would retry.
    url = hf_hub_url(repo, TOKENIZER_FILE, revision=revision)
    seconds = limits.HUB_ANSWER_SECONDS
    metadata = _within(seconds, lambda: get_hf_file_metadata(url, timeout=seconds))
    check_size(metadata.size or 0, name=f"The tokenizer.json of {repo}")
    cached = _cached(repo, revision)
    if cached and metadata.commit_hash and metadata.commit_hash in cached:
        return cached

    report = progress or (lambda done, total: None)
    received: Counter[int] = Counter()
    path = _within(
        limits.hub_download_seconds(metadata.size or 0),
        lambda: hf_hub_download(repo, TOKENIZER_FILE, revision=revision, tqdm_class=_counting_bar(received)),
        tick=lambda: report(max(received.copy().values(), default=0), metadata.size),
    )
    report(os.path.getsize(path), metadata.size)
    return path


def _within(seconds: float, request: Callable[[], _T], *, tick: Callable[[], None] = lambda: None) -> _T:
    """Run a request with a deadline. The client's own time-outs cover neither DNS nor its retries."""
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(request())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + seconds
    while not future.done():
        if time.monotonic() > deadline:
            raise _RequestError(TimeoutError(f"no answer in {seconds:.0f} s"))
        tick()
        wait([future], timeout=0.1)
    if error := future.exception():
        raise _RequestError(error)
    return future.result()


def _counting_bar(received: Counter[int]) -> Any:
    """Return a silent tqdm class that counts the bytes of each bar. The client reports progress only so.

    A Xet download has two bars, for the bytes received and the bytes written. They must not be added up.
    """
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            received[id(self)] += int(n or 0)

    return Bar


def _cached(repo: str, revision: str | None) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repo, TOKENIZER_FILE, revision=revision)
    return path if isinstance(path, str) else None


def _cache_notices(error: BaseException) -> tuple[str, ...]:
    """Return the notice that a cached file was used, unless the user asked for that with HF_HUB_OFFLINE."""
    from huggingface_hub import errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return ()
    cause = "could not be reached"
    if isinstance(error, errors.HfHubHTTPError):
        cause = f"answered with HTTP status {error.response.status_code}"
    return (f"The Hub {cause}, so a cached copy was used. The copy may be out of date.",)


def _cached_or_explain(repo: str, revision: str | None, error: BaseException) -> str:
    """Return the path of the cached file, or raise an error that says why the download failed."""
    from huggingface_hub import errors

    if isinstance(error, errors.RevisionNotFoundError):
        raise TokvizError(f"{repo} has no revision {quote(revision)}. Give a branch, a tag or a commit.")
    if isinstance(error, errors.RemoteEntryNotFoundError):
        raise TokvizError(f"The repository {repo} has no tokenizer.json. {CONVERT}")
    if cached := _cached(repo, revision):
        return cached
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    if isinstance(error, errors.GatedRepoError):
        raise TokvizError(f"{repo} is gated. Accept its terms on its Hub page, then {log_in}.")
    if isinstance(error, errors.RepositoryNotFoundError):
        raise HubUnavailableError(
            f"The Hub has no model {repo}. Check the spelling; if it is private, {log_in}."
        )
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        step = f"Check the spelling, or {log_in}." if status in (401, 403, 404) else "Try again later."
        raise HubUnavailableError(f"The Hub did not send {repo} (HTTP status {status}). {step}")
    offline = isinstance(error, errors.OfflineModeIsEnabled)
    reason = "HF_HUB_OFFLINE is set" if offline else str(error).partition("\n")[0][:120] or "no answer"
    raise HubUnavailableError(
        f"Cannot download {repo} from the Hub ({reason}), and it is not in the cache. "
        "If you are offline, use a file or a bundled sample."
    )
