"""The requests that tokviz makes to the Hugging Face Hub. Each one has a deadline."""

import inspect
import io
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeAlias, TypeVar

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.formats.sources.files import check_size
from tokviz.formats.sources.hub_id import HubId
from tokviz.formats.vocabularies import gguf

Progress: TypeAlias = Callable[[int, int | None], None]
"""Called with the bytes downloaded so far and the total, if known, in the caller's own thread."""

_T = TypeVar("_T")
_RANGE_BYTES = 4_000_000


class RequestError(Exception):
    """A wrapper that distinguishes an error of the Hub client from an error in the `progress` callback."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


def list_files(model: HubId) -> tuple[list[str], str | None]:
    """Return the paths of all files in the repository, and its commit."""
    from huggingface_hub import HfApi

    seconds = limits.HUB_ANSWER_SECONDS
    request = _start(lambda: HfApi().model_info(model.repo, revision=model.revision, timeout=seconds))
    info = _result(request, seconds)
    return [file.rfilename for file in info.siblings or ()], info.sha


def cached_path(repo: str, file: str, revision: str | None) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repo, file, revision=revision)
    return path if isinstance(path, str) else None


class Downloads:
    """Downloads several files of a repository at the same time, and reports their progress as one."""

    def __init__(self, model: HubId, files: list[str], commit: str | None, progress: Progress | None) -> None:
        self._model, self._commit, self._progress = model, commit, progress
        self._sizes: dict[str, int] = {}
        self._received = {file: Counter[int]() for file in files}
        self._metadata = {file: _start(self._ask, file) for file in files}
        self._paths = {file: _start(self._download, file) for file in files}

    def path(self, file: str) -> str:
        """Wait for one file, and return its path in the cache."""
        _result(self._metadata[file], limits.HUB_ANSWER_SECONDS)
        path = _result(
            self._paths[file], limits.hub_download_seconds(sum(self._sizes.copy().values())), self._report
        )
        if file in self._sizes:
            self._received[file][0] = self._sizes[file]
            self._report()
        return path

    def _ask(self, file: str) -> str | None:
        """Return the file's cached path if that copy is current. Otherwise record the file's size."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        cached = cached_path(self._model.repo, file, self._model.revision)
        if cached and self._commit and self._commit in cached:
            return cached
        # This request gives the size before the download. It also fails at once, where a download retries.
        url = hf_hub_url(self._model.repo, file, revision=self._model.revision)
        metadata = get_hf_file_metadata(url, timeout=limits.HUB_ANSWER_SECONDS)
        check_size(metadata.size or 0, name=f"The {file} of {self._model.repo}")
        if cached and metadata.commit_hash and metadata.commit_hash in cached:
            return cached
        self._sizes[file] = metadata.size or 0
        return None

    def _download(self, file: str) -> str:
        from huggingface_hub import hf_hub_download

        # huggingface_hub 0.x, which transformers 4 needs, takes no progress bar and draws its own.
        takes_bar = "tqdm_class" in inspect.signature(hf_hub_download).parameters
        options: dict[str, Any] = {"tqdm_class": _counting_bar(self._received[file])} if takes_bar else {}
        return self._metadata[file].result() or hf_hub_download(
            self._model.repo, file, revision=self._model.revision, **options
        )

    def _report(self) -> None:
        if self._progress:
            done = sum(max(bars.copy().values(), default=0) for bars in self._received.values())
            self._progress(done, sum(self._sizes.copy().values()) or None)


def read_gguf_header(model: HubId, file: str, progress: Progress | None) -> bytes:
    """Return the header of a GGUF file. Range requests fetch only the start of the file."""
    from huggingface_hub import hf_hub_url

    ranges = _RangeReader(hf_hub_url(model.repo, file, revision=model.revision))

    def read() -> bytes:
        with io.BufferedReader(ranges, 1 << 16) as stream:
            return gguf.read_header(stream, name=f"{model.repo}/{file}")

    report = progress or (lambda done, total: None)
    return _result(
        _start(read), limits.hub_download_seconds(5 * _RANGE_BYTES), lambda: report(ranges.position, None)
    )


class _RangeReader(io.RawIOBase):
    """A remote file that is read forwards, one HTTP range after another."""

    def __init__(self, url: str) -> None:
        self._url, self.position = url, 0
        self._response: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._response.readinto(buffer) if self._response else 0
        # A server that ignores ranges sends the whole file, with status 200.
        if not size and (not self._response or (self._response.status == 206 and not self._at_end())):
            self._response = self._request()
            size = self._response.readinto(buffer)
        self.position += size
        return int(size)

    def close(self) -> None:
        if self._response:
            self._response.close()
        super().close()

    def _at_end(self) -> bool:
        return str(self._response.headers.get("Content-Range")).endswith(f"/{self.position}")

    def _request(self) -> Any:
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        span = f"bytes={self.position}-{self.position + _RANGE_BYTES - 1}"
        request = urllib.request.Request(self._url, headers={"Range": span})
        for name, value in build_hf_headers().items():
            request.add_unredirected_header(name, value)  # the token must not follow a redirect
        return urllib.request.urlopen(request, timeout=limits.HUB_ANSWER_SECONDS)


def _start(request: Callable[..., _T], *arguments: object) -> Future[_T]:
    """Start a request in a daemon thread, and return its `Future`."""
    future: Future[_T] = Future()

    def run() -> None:
        try:
            future.set_result(request(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _result(future: Future[_T], seconds: float, tick: Callable[[], None] = lambda: None) -> _T:
    """Wait up to `seconds` for a request, and return its result. `tick` is called while waiting.

    The Hub client's own time-outs cover neither DNS nor its retries.
    """
    deadline = time.monotonic() + seconds
    while not future.done():
        if time.monotonic() > deadline:
            raise RequestError(TimeoutError(f"no answer in {seconds:.0f} s"))
        tick()
        wait([future], timeout=0.1)
    if error := future.exception():
        raise error if isinstance(error, TokvizError) else RequestError(error)
    return future.result()


def _counting_bar(received: Counter[int]) -> Any:
    """Return a tqdm class that draws nothing, and adds the bytes of each progress bar to `received`.

    The Hub client has no other way to report progress. A Xet download has two bars, for the bytes received
    and the bytes written. They must not be added up.
    """
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            received[id(self)] += int(n or 0)

    return Bar
