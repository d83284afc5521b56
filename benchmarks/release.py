"""The release that speed targets are measured against."""

import atexit
import functools
import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.support import ROOT

RELEASE = "b5d18a2"


@functools.cache
def release_checkout() -> Path:
    """Return a temporary folder with the files of that release. Run them with the folder as PYTHONPATH."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise SystemExit(
            f"This benchmark needs commit {RELEASE}. Run it in a clone that has the full history."
        )
    folder = tempfile.TemporaryDirectory(prefix="tokviz-release-")
    atexit.register(folder.cleanup)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder.name, filter="data")
    return Path(folder.name)
