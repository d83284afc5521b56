"""Finds or builds the Python environment that `env` names: an interpreter, or requirements for uv.

Only the command line and Python may name an environment. A web page never may.
"""

import hashlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.runtimes import disk_cache

#: transformers needs these packages to convert SentencePiece and tiktoken files, and does not install them.
_ALWAYS = ("transformers", "sentencepiece", "protobuf", "tiktoken", "jinja2")
_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w,.-]+\])?([<>=!~]=?[\w.*+!-]+,?)*")
_PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_READY = ".ready"
_HELP = 'Give an interpreter, such as .venv/bin/python, or requirements, such as "transformers==4.57.6".'


def interpreter(env: str | None) -> str:
    """Return the path of an environment's Python. Requirements are installed when they are first used."""
    if not env:
        return sys.executable
    path = Path(os.path.expanduser(env))
    candidates = (path / _PYTHON, path / "python.exe") if os.path.isdir(path) else (path,)
    found = next((str(each) for each in candidates if os.path.isfile(each)), None)
    if found := found or (shutil.which(env) if env.startswith(("python", "pypy")) else None):
        return os.path.abspath(found)  # not resolved: the path of the link selects the packages
    return str(_built(requirements_of(env)) / _PYTHON)


def requirements_of(env: str) -> list[str]:
    """Split requirements: `"transformers >= 4.50, <5 ftfy"` gives `["ftfy", "transformers>=4.50,<5"]`."""
    words = re.sub(r"\s*([<>=!~]=?|,)\s*", r"\1", env).split()
    words = [part for word in words for part in re.split(r",(?=[A-Za-z][^\]]*$)", word)]
    names_version = any(word == "transformers" or re.search("[<>=]=?[0-9]", word) for word in words)
    if not (names_version and all(map(_REQUIREMENT.fullmatch, words))):
        raise TokvizError(f"There is no environment {quote(env, width=200)}. {_HELP}")
    return sorted(words)


def installed_versions(env: str | None, packages: Sequence[str]) -> dict[str, str]:
    """Return the versions of those packages that are found in an environment. No process is started."""
    python = Path(interpreter(env))
    prefixes, patterns = (
        (python.parent.parent, python.parent),
        ("lib/python3*/site-packages", "Lib/site-packages"),
    )
    if not env:
        paths = sys.path
    elif (prefixes[0] / "pyvenv.cfg").is_file() or any((p / "conda-meta").is_dir() for p in prefixes):
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths += [str(path) for prefix in prefixes for pattern in patterns for path in prefix.glob(pattern)]
    else:
        return {}
    found = {name: importlib.metadata.distributions(name=name, path=paths) for name in packages}
    return {name: first.version for name, each in found.items() if (first := next(iter(each), None))}


def _built(requirements: list[str]) -> Path:
    """Return the folder of an environment with these requirements, and build it if it is not ready."""
    from filelock import FileLock, Timeout

    key = hashlib.sha256(ascii((requirements, _ALWAYS, sys.version)).encode()).hexdigest()[:16]
    folder = disk_cache.folder("environments") / key
    try:
        if not _is_ready(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock"), timeout=limits.ENVIRONMENT_BUILD_SECONDS):
                if not _is_ready(folder):
                    _build(folder, requirements)
    except Timeout:
        raise TokvizError(f"Another process is still building {quote(requirements)}. Try again.") from None
    except OSError as error:
        raise TokvizError(
            f"Cannot build an environment in {folder.parent}: {error.strerror}. "
            "Set TOKVIZ_CACHE_DIR to a folder that you can write to."
        ) from None
    return folder


def _is_ready(folder: Path) -> bool:
    return (folder / _READY).exists() and (folder / _PYTHON).exists()


def _build(folder: Path, requirements: list[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        _uv(requirements, "venv", "--python", sys.executable, str(folder))
        _uv(requirements, "pip", "install", "--python", str(folder / _PYTHON), *requirements, *_ALWAYS)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    (folder / _READY).write_text("\n".join(requirements))


def _uv(requirements: list[str], *arguments: str) -> None:
    wanted, seconds = quote(" ".join(requirements), width=200), limits.ENVIRONMENT_BUILD_SECONDS
    command = [sys.executable, "-m", "uv", "--quiet", "--color", "never", *arguments]
    try:
        # The working folder may be a project whose settings would change what uv installs.
        result = subprocess.run(
            command, capture_output=True, timeout=seconds, cwd=disk_cache.folder("environments"), check=False
        )
    except subprocess.TimeoutExpired:
        raise TokvizError(f"Installing {wanted} took longer than the limit of {seconds:.0f} s.") from None
    if result.returncode:
        reason = " ".join(re.sub("[×╰─▶├│]", " ", result.stderr.decode(errors="replace")).split())[:500]
        raise TokvizError(
            f"uv cannot install {wanted}: {reason.rstrip('.')}. Check the version and the network, or give "
            "the path of a Python interpreter that has transformers."
        )
