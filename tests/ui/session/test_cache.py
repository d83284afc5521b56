import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tokviz import limits
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.jobs import transfer
from tokviz.ui.session.cache import Cache, share


def test_equal_bytes_are_held_once():
    first = share(Bundle.of("mine", b"abc" * 9))
    assert share(Bundle.of("theirs", bytes(bytearray(b"abc" * 9)))) is first


def test_the_least_recently_used_file_leaves_with_its_derived_data():
    cache = Cache(100)
    for digest, key in [("old", "parsed"), ("used", "parsed"), ("old", "table"), ("used", "parsed")]:
        cache.get(digest, key, lambda: "kept", size=30)
    cache.get("new", "parsed", lambda: "kept", size=30)
    assert cache.size == 60
    assert cache.get("used", "parsed", lambda: "rebuilt", size=30) == "kept"
    assert cache.get("old", "table", lambda: "rebuilt", size=30) == "rebuilt"


def test_a_worker_keeps_only_its_latest_files_after_a_job(monkeypatch):
    monkeypatch.setattr(transfer, "CACHE", cache := Cache(10**9))
    digests = [str(number) for number in range(limits.MAX_KEPT_WORKER_FILES + 2)]

    def load(*names):
        return [cache.get(name, "parsed", lambda: "kept", size=1) for name in names]

    assert transfer.run_in_worker(load, digests) == ["kept"] * len(digests)
    assert [digest for digest in digests if cache.find(digest, "parsed")] == digests[2:]
    assert cache.size == limits.MAX_KEPT_WORKER_FILES


def test_one_file_contains_a_bounded_number_of_values():
    cache = Cache(10**9, max_items_per_file=3)
    for key in range(50):
        cache.get("file", key, object, size=1)
    assert cache.size == 3


def test_threads_share_one_build_and_other_files_do_not_wait():
    cache, release = Cache(100), threading.Event()

    def slow():
        assert release.wait(30)
        return object()

    with ThreadPoolExecutor(4) as pool:
        waiting = [pool.submit(cache.get, "slow", "parsed", slow, size=1) for _ in range(4)]
        assert cache.get("quick", "parsed", lambda: 1, size=1) == 1
        release.set()
    assert len({future.result() for future in waiting}) == 1


def test_an_interrupted_build_is_tried_again():
    cache = Cache(100)
    with pytest.raises(ZeroDivisionError):
        cache.get("file", "table", lambda: 1 / 0, size=1)
    assert cache.get("file", "table", lambda: 2, size=1) == 2


def test_one_file_cannot_outgrow_the_cache_with_its_variants():
    cache = Cache(100)
    for key in range(40):
        cache.get("file", key, object, size=10)
    assert cache.size == 100
