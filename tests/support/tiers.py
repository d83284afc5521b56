"""A pytest plugin that splits the tests into a fast tier and a full tier. See tests/README.md."""

import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import ROOT

#: A test with any of these markers belongs to the full tier.
MARKERS = {
    "browser": "drives Chromium; every test in tests/browser has this marker",
    "hub": "uses the Hugging Face Hub or its cache",
    "node": "needs Node and the tools in package.json",
    "outside_data": "reads third-party files that are not in the repository",
    "reference_env": "runs a reference implementation in another Python environment",
    "slow": "needs more than about one second of CPU time, or waits for a time limit",
}
BROWSER_TESTS = ROOT / "tests" / "browser"
FAST_EXAMPLES = 25

_COMMON = {
    "derandomize": True,
    "deadline": None,
    "database": None,
    "suppress_health_check": [
        HealthCheck.too_slow,
        HealthCheck.filter_too_much,
        HealthCheck.data_too_large,
        HealthCheck.large_base_example,
    ],
}
settings.register_profile("fast", max_examples=FAST_EXAMPLES, **_COMMON)
settings.register_profile("full", max_examples=100, **_COMMON)


def examples(count):
    """Return Hypothesis settings with `count` examples in the full tier, and at most 25 in the fast tier."""
    if settings.get_current_profile_name() == "fast":
        return settings(max_examples=min(count, FAST_EXAMPLES))
    return settings(max_examples=count * int(os.environ.get("TOKVIZ_EXAMPLES_FACTOR", "1")))


def marked(marker, *values):
    """Return the values as parameters of a test, each with the marker. A tuple is one set of arguments."""
    mark = getattr(pytest.mark, marker)
    return [pytest.param(*(value if isinstance(value, tuple) else [value]), marks=mark) for value in values]


def is_fast(item):
    """Return whether the test belongs to the fast tier."""
    return not any(mark.name in MARKERS for mark in item.iter_markers())


def is_generated(item):
    """Return whether Hypothesis generates the test's input. Such a test runs in both tiers."""
    return getattr(getattr(item, "obj", None), "is_hypothesis_test", False)


def pytest_addoption(parser):
    parser.addoption("--tier", choices=["fast", "full"], help="run only this tier (default: every test)")


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    settings.load_profile(config.getoption("tier") or "full")


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("tier") == "fast" and collection_path == BROWSER_TESTS) or None


def pytest_itemcollected(item):
    if item.path.is_relative_to(BROWSER_TESTS):
        item.add_marker("browser")


def pytest_collection_modifyitems(config, items):
    if tier := config.getoption("tier"):
        config.hook.pytest_deselected(items=[item for item in items if not _runs_in(tier, item)])
        items[:] = [item for item in items if _runs_in(tier, item)]


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full garbage collection walks through all the imported modules again.


def _runs_in(tier, item):
    return is_fast(item) if tier == "fast" else not is_fast(item) or is_generated(item)
