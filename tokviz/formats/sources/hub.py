"""Download a tokenizer from the Hugging Face Hub, or take it from the cache if the Hub is unavailable."""

import posixpath
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.sources import hub_requests, model_files
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.files import read_file
from tokviz.formats.sources.folder import collect, read_path
from tokviz.formats.sources.hub_id import HubId, parse_hub_id
from tokviz.formats.sources.hub_requests import Downloads, Progress, RequestError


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
    """The error for a Hub that cannot be reached, or that has no model of this name.

    The name may then be a mistyped path or sample.
    """


def read_hub(hub_id: str, *, progress: Progress | None = None) -> Bundle:
    """Download a model's tokenizer files. The id is never used as a path, so it may come from a web page."""
    model = parse_hub_id(hub_id)
    if model is None:
        raise TokvizError(
            f"{quote(hub_id)} is not a Hub id. A Hub id looks like openai-community/gpt2, "
            "optionally followed by /subfolder or /file, and by @revision."
        )
    try:
        return _download(model, progress)
    except RequestError as failure:
        _raise_if_absent(model, failure.error)
        bundle = _read_cache(model) or _raise_unavailable(model.repo, failure.error)
        return replace(bundle, name=str(model), notices=_cache_notices(failure.error) + bundle.notices)


def _download(model: HubId, progress: Progress | None) -> Bundle:
    paths, commit = _list_files(model)
    folder, file = posixpath.split(model.path) if model.path in paths else (model.path, "")
    names = model_files.inside(paths, folder)
    if model.path and not names:
        raise TokvizError(
            f"The repository {model.repo} has no file or folder {quote(model.path)}. Check the name."
        )
    if file and file not in model_files.NEEDS_FOLDER:
        chosen = [file]
    else:
        names = [name for name in names if not file or name != TOKENIZER_FILE]
        chosen = model_files.select_files(names, place=f"The repository {model}")[0]
    whole = [posixpath.join(folder, name) for name in chosen if not model_files.has_gguf_name(name)]
    downloads = Downloads(model, whole[: limits.MAX_BUNDLE_FILES], commit, progress)

    def read(name: str) -> bytes:
        path = posixpath.join(folder, name)
        if model_files.has_gguf_name(name):
            return hub_requests.read_gguf_header(model, path, progress)
        try:
            return read_file(downloads.path(path)).data
        except RequestError as failure:
            if name == TOKENIZER_FILE or TOKENIZER_FILE not in chosen:
                raise
            raise TokvizError(f"The download failed ({_reason(failure.error)}).") from None

    if chosen == [file]:
        return Bundle.of(str(model), read(file))
    return collect(str(model), names, read, place=f"The repository {model}")


def _list_files(model: HubId) -> tuple[list[str], str | None]:
    """Return the repository's files and its commit. If a mirror cannot list files, assume tokenizer.json."""
    from huggingface_hub import errors

    try:
        return hub_requests.list_files(model)
    except RequestError as failure:
        error = failure.error
        is_definite = isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError)
        if is_definite or _status(error) not in (404, 405, 501):
            raise
    is_file = "." in posixpath.basename(model.path)
    return [model.path if is_file else posixpath.join(model.path, TOKENIZER_FILE)], None


def _read_cache(model: HubId) -> Bundle | None:
    """Return the cached copy of the file or folder, or None if the cache has no tokenizer there."""
    if model.path and (file := hub_requests.cached_path(model.repo, model.path, model.revision)):
        return read_path(file)
    for name in (TOKENIZER_FILE, "tokenizer_config.json", "config.json"):
        if path := hub_requests.cached_path(model.repo, posixpath.join(model.path, name), model.revision):
            folder = Path(path).parent
            return (
                read_path(folder)
                if any(model_files.is_vocabulary(f.name) for f in folder.iterdir())
                else None
            )
    return None


def _cache_notices(error: BaseException) -> tuple[str, ...]:
    """Return a notice that a cached copy was used, or no notice if the user set HF_HUB_OFFLINE."""
    from huggingface_hub import errors

    if isinstance(error, errors.OfflineModeIsEnabled):
        return ()
    cause = f"answered with HTTP status {status}" if (status := _status(error)) else "could not be reached"
    return (f"The Hub {cause}, so a cached copy was used. The copy may be out of date.",)


def _status(error: BaseException) -> int | None:
    """Return the HTTP status of an error of the Hub client or of urllib, if it has one."""
    return getattr(getattr(error, "response", error), "status_code", getattr(error, "code", None))


def _reason(error: BaseException) -> str:
    return str(error).partition("\n")[0][:120] or "no answer"


def _raise_if_absent(model: HubId, error: BaseException) -> None:
    """Raise an error if the Hub has the repository, but not the revision or the file."""
    from huggingface_hub import errors

    if isinstance(error, errors.RevisionNotFoundError):
        raise TokvizError(
            f"{model.repo} has no revision {quote(model.revision)}. Give a branch, a tag or a commit."
        )
    if isinstance(error, errors.EntryNotFoundError) and _status(error) == 404:
        raise TokvizError(
            f"The repository {model} has no tokenizer.json. Name its tokenizer file after a slash."
        )


def _raise_unavailable(repo: str, error: BaseException) -> NoReturn:
    """Raise an error that says why the download failed."""
    from huggingface_hub import errors

    log_in = "log in with `hf auth login` or set HF_TOKEN"
    if isinstance(error, errors.GatedRepoError):
        raise TokvizError(f"{repo} is gated. Accept its terms on its Hub page, then {log_in}.")
    if isinstance(error, errors.RepositoryNotFoundError):
        raise HubUnavailableError(
            f"The Hub has no model {repo}. Check the spelling; if it is private, {log_in}."
        )
    if status := _status(error):
        step = f"Check the spelling, or {log_in}." if status in (401, 403, 404) else "Try again later."
        raise HubUnavailableError(f"The Hub did not send {repo} (HTTP status {status}). {step}")
    offline = isinstance(error, errors.OfflineModeIsEnabled)
    reason = "HF_HUB_OFFLINE is set" if offline else _reason(error)
    raise HubUnavailableError(
        f"Cannot download {repo} from the Hub ({reason}), and it is not in the cache. "
        "If you are offline, use a file or a bundled sample."
    )
