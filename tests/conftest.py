"""Rules for the whole suite: it has two tiers, and in CI no test may be skipped."""

import os
import tempfile

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.tiers", "tests.support.guards"]

# The tests never use the user's own cache. Workers and child processes inherit this folder.
if "TOKVIZ_CACHE_DIR" not in os.environ:
    _CACHE = tempfile.TemporaryDirectory(prefix="tokviz-cache-", ignore_cleanup_errors=True)
    os.environ["TOKVIZ_CACHE_DIR"] = _CACHE.name


def _fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI, no test may be skipped or expected to fail: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))
