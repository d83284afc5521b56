"""A bounded cache of files in the user's cache folder. `TOKVIZ_CACHE_DIR` names another folder."""

import contextlib
import os
import uuid
from pathlib import Path

from tokviz import limits

#: Raise this number when the layout of the folder changes.
_VERSION = 1


def folder(kind: str) -> Path:
    """Return the folder for one kind of entry. It may not exist yet."""
    import platformdirs

    root = os.environ.get("TOKVIZ_CACHE_DIR") or platformdirs.user_cache_dir("tokviz", appauthor=False)
    return Path(root).expanduser().absolute() / f"v{_VERSION}" / kind


def read(kind: str, key: str) -> bytes | None:
    """Return the cached bytes under this key and mark them as recently used, or return None."""
    path, data = folder(kind) / key, None
    with contextlib.suppress(OSError):
        data = path.read_bytes()
        path.touch()
    return data


def write(kind: str, key: str, data: bytes) -> None:
    """Store an entry, and remove the least recently used ones over the limit. Disk errors are ignored."""
    entries = folder(kind)
    with contextlib.suppress(OSError):
        entries.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial = entries / f"{uuid.uuid4().hex}.partial"
        partial.write_bytes(data)
        partial.replace(entries / key)
        total = 0
        for path in sorted(entries.iterdir(), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > limits.MAX_DISK_CACHE_BYTES:
                path.unlink()
