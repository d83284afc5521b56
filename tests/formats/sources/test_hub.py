"""The real Hub client against a stand-in for the Hub on loopback."""

import contextlib
import hashlib
import http.server
import json
import re
import struct
import threading

import pytest
from huggingface_hub import constants
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

import tokviz
from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.sources import hub_requests
from tokviz.formats.sources.hub import PRESETS, read_hub
from tokviz.formats.sources.hub_id import HubId, parse_hub_id
from tokviz.formats.sources.resolve import read_source
from tokviz.formats.sources.samples import read_sample

BODY = read_sample("wordlevel-stories").data
FAILURES = {
    "gated": (401, "GatedRepo"),
    "missing": (401, "RepoNotFound"),
    "wordpeice": (401, "RepoNotFound"),
    "bare": (404, "EntryNotFound"),
    "norev": (404, "RevisionNotFound"),
    "down": (503, ""),
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        is_listing = self.path.startswith("/api/")
        repo, _, file = re.search(r"([^/]+?)(/revision/.*|/resolve/[^/]+/(.*)|\?.*)?$", self.path).groups()
        self.server.requests.append((self.command, self.path))
        if self.server.silent or (repo == "stalls" and self.command == "GET" and not is_listing):
            self.server.finished.wait()
        status, code = FAILURES.get(self.server.failure or repo, (200, ""))
        files = self.server.files or {"tokenizer.json": self.server.body}
        names = [{"rfilename": name} for name in files]
        listing = json.dumps({"id": repo, "sha": self.server.commit, "siblings": names}).encode()
        self.body = listing if is_listing else files.get(file, b"")
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(206 if span else status)
        if span:
            size, self.body = len(self.body), self.body[int(span[1]) : int(span[2]) + 1]
            self.send_header("Content-Range", f"bytes {span[1]}-{int(span[1]) + len(self.body) - 1}/{size}")
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", self.server.commit)
        self.send_header("ETag", f'"{hashlib.sha1(self.body).hexdigest()}"')
        self.send_header("Content-Length", 10**9 if repo == "huge" and not is_listing else len(self.body))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(self.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.silent, server.finished = [], False, threading.Event()
        server.commit, server.body, server.failure = "a" * 40, BODY, None
        server.files = None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server
        server.finished.set()
        server.shutdown()


def downloads(hub):
    return [path for method, path in hub.requests if method == "GET" and "/resolve/" in path]


def test_a_download_reports_progress_in_the_callers_thread(hub):
    seen = []
    file = read_hub("org/model@v2", progress=lambda *now: seen.append((*now, threading.current_thread())))
    assert (file.name, file.data) == ("org/model@v2", BODY)
    assert seen[-1] == (len(BODY), len(BODY), threading.current_thread())
    assert ("GET", "/org/model/resolve/v2/tokenizer.json") in hub.requests


def test_a_file_is_downloaded_again_only_when_it_has_changed(hub):
    read_hub("org/model")
    read_hub("org/model")
    assert len(downloads(hub)) == 1
    hub.commit, hub.body = "b" * 40, b"{}"
    assert read_hub("org/model").data == b"{}"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("org/gated", "is gated.*HF_TOKEN"),
        ("org/missing", "has no model org/missing.*No file, folder or sample"),
        ("wordpeice", 'Did you mean "wordpiece"'),
        ("org/bare", "has no tokenizer.json. Name its"),
        ("org/norev@v9", 'no revision "v9"'),
        ("org/down", "503.*later"),
    ],
)
def test_each_failure_has_its_own_message(hub, name, message):
    with pytest.raises(TokvizError, match=message):
        read_source(name)


def test_a_file_over_the_limit_is_not_downloaded(hub):
    with pytest.raises(LimitError):
        read_hub("org/huge")
    assert downloads(hub) == []


@pytest.mark.parametrize("outage", ["offline mode", "silent", "gone"])
def test_without_the_hub_the_cache_answers_or_the_message_says_so(hub, monkeypatch, outage):
    read_hub("org/model")
    monkeypatch.setattr(limits, "HUB_ANSWER_SECONDS", 0.3)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", outage == "offline mode")
    hub.silent = outage == "silent"
    if outage == "gone":
        hub.shutdown()
        hub.server_close()
    cached = read_hub("org/model")
    assert cached.data == BODY
    assert ("could not be reached" in "".join(cached.notices)) == (outage != "offline mode")
    with pytest.raises(TokvizError, match=r"not in the cache\. If you are offline"):
        read_hub("org/other")


@pytest.mark.parametrize(("failure", "status"), [("gated", 401), ("missing", 401), ("down", 503)])
def test_a_cached_copy_comes_with_the_hubs_answer(hub, failure, status):
    assert tokviz.load("org/model").notices == ()
    hub.failure = failure
    [notice] = tokviz.load("org/model").notices
    assert f"status {status}, so a cached copy was used" in notice


def test_the_two_bars_of_a_xet_download_are_not_added_up(hub, monkeypatch, tmp_path):
    seen, reported = [], threading.Event()

    def download(*arguments, tqdm_class, **options):
        bars = XetDownloadProgressReporter(reconstruction_desc="", log_level=0, tqdm_class=tqdm_class)
        bars.transfer_bar.update(100)
        bars.reconstruction_bar.update(100)
        reported.clear()
        for _ in range(2):  # the first report may have been prepared before the updates
            reported.wait(5)
            reported.clear()
        (tmp_path / "file").write_bytes(BODY)
        return tmp_path / "file"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    read_hub("org/model", progress=lambda done, total: (seen.append(done), reported.set()))
    assert (max(seen[:-1]), seen[-1]) == (100, len(BODY))


@pytest.mark.parametrize("address", ["hf.co/org/model", "huggingface.co/org/model/blob/main/tokenizer.json"])
def test_an_address_without_a_scheme_is_not_taken_for_a_path(hub, address):
    assert read_source(address).data == BODY


def test_a_download_that_stalls_is_given_up(hub, monkeypatch):
    monkeypatch.setattr(limits, "hub_download_seconds", lambda size: 0.3)
    with pytest.raises(TokvizError, match="no answer"):
        read_hub("org/stalls")


@pytest.mark.parametrize(
    "text", ["/tmp/t", "../t", "./t", "a/b/../c", "a@../../t", "~/t", "a b", "https://example.com/t"]
)
def test_a_path_is_not_a_hub_id(hub, text):
    with pytest.raises(TokvizError, match="not a Hub id"):
        read_hub(text)
    assert not hub.requests


def test_a_local_folder_does_not_answer_for_a_hub_id(hub, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/tokenizer.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    assert (read_hub("model").data, read_source("model").data) == (BODY, b"{}")


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        (" org/model-1.5B@refs/pr/3\n", ("org/model-1.5B", "refs/pr/3")),
        ("huggingface.co/gpt2", ("gpt2", None)),
        ("www.HuggingFace.co/org/model/", ("org/model", None)),
        ("https://huggingface.co/org/model", ("org/model", None)),
        ("https://huggingface.co/gpt2/tree/main", ("gpt2", "main")),
        ("https://huggingface.co/org/model/resolve/v1/tokenizer.json?download=true", ("org/model", "v1")),
        ("org/model/onnx@v1", ("org/model", "v1", "onnx")),
        ("hf.co/org/model/blob/main/q4/model.gguf", ("org/model", "main", "q4/model.gguf")),
        ("https://huggingface.co/gpt2/tree/main/onnx", ("gpt2", "main", "onnx")),
        *((preset.id, (preset.id, None)) for preset in PRESETS),
    ],
)
def test_an_id_or_a_page_address_names_a_repository(text, parsed):
    assert parse_hub_id(text) == HubId(*parsed)


def test_only_the_tokenizers_files_are_downloaded_and_the_cache_has_them_all(hub):
    wanted = {
        "tokenizer.json": BODY,
        "tokenizer_config.json": b"{}",
        "additional_chat_templates/a.jinja": b"x",
    }
    hub.files = wanted | {
        "model.safetensors": b"weights",
        "tokenization_x.py": b"code",
        "sub/vocab.txt": b"a",
    }
    assert dict(read_hub("org/model").files) == wanted
    assert len(downloads(hub)) == len(wanted)
    hub.failure = "down"
    assert dict(read_hub("org/model").files) == wanted


def test_a_subfolder_or_a_file_can_be_named(hub):
    hub.files = {"README.md": b"", "text/tokenizer.json": BODY, "text/config.json": b"{}"}
    assert set(read_source("org/model/text").files) == {"tokenizer.json", "config.json"}
    assert dict(read_source("org/model/text/tokenizer.json").files) == {"tokenizer.json": BODY}
    with pytest.raises(TokvizError, match=r'Name a subfolder: \["text"\]'):
        read_source("org/model")
    with pytest.raises(TokvizError, match='no file or folder "txet"'):
        read_source("org/model/txet")


def test_a_repository_with_no_tokenizer_is_not_called_misspelt(hub):
    hub.files = {"config.json": b"{}", "model.safetensors": b""}
    with pytest.raises(TokvizError, match=r"org/model has no tokenizer\. It has") as error:
        read_source("org/model")
    assert "spelling" not in str(error.value)


def test_only_the_header_of_a_gguf_is_requested(hub, monkeypatch):
    text = b"x" * 2500
    header = b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 4) + b"name" + struct.pack("<IQ", 8, len(text)) + text
    hub.files = {"model.gguf": header + bytes(1_000_000)}
    monkeypatch.setattr(hub_requests, "_RANGE_BYTES", 1000)
    assert read_source("org/model/model.gguf").data == header
    assert len(downloads(hub)) == 3
    assert dict(read_source("org/model").files) == {"model.gguf": header}
