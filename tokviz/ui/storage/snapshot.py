"""The format in which a browser keeps a workspace.

A snapshot is a JSON object with a `version`, the `workspace` fields, the page `records` and the picker's
`entries`. The content of a file is stored separately, and the JSON has `{"$file": "<SHA-256>"}` in its place.
Browsers keep snapshots across upgrades, so version 1 must always open: only add fields that have defaults.

A snapshot comes from the browser, so it is as untrusted as a share link.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats import share
from tokviz.formats.sources.bundle import Bundle, Reading
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.ui.session.fields import dump_fields, read_fields
from tokviz.ui.session.workspace import Origin, Workspace

VERSION = 1

_FILE = "$file"
_NOT_PLAIN = ("entries", "records")


class _SavedEntry(BaseModel):
    name: str
    origin: Origin
    files: dict[str, bytes]
    reading: Reading = Reading()

    @property
    def is_allowed(self) -> bool:
        """Whether a visitor could have added this tokenizer. A page never names a path or an interpreter."""
        reference = self.origin.reference
        is_hub_id = parse_hub_id(reference) is not None and not os.path.exists(reference)
        is_own = self.origin.kind not in ("sample", "command line")
        return is_own and (is_hub_id or not reference) and self.reading.env is None


class _Snapshot(BaseModel):
    workspace: dict[str, Any]
    records: dict[str, dict[str, Any]]
    entries: list[dict[str, Any]]


class Writer:
    """Makes the snapshots of one workspace. Each file is hashed only once."""

    def __init__(self) -> None:
        #: The files that belong to the latest snapshot, by digest.
        self.files: dict[str, bytes] = {}
        self._digests: dict[int, tuple[bytes, str]] = {}

    def write(self, space: Workspace) -> str:
        """Return the workspace as the JSON text of a snapshot.

        Its key `files` lists the files to store, and `problem` names the files that are too large to store.
        """
        own = [entry for entry in list(space.entries.values()) if entry.is_visitors_own]
        content = {
            "workspace": dump_fields(space, skip=_NOT_PLAIN),
            "entries": [
                _SavedEntry(
                    name=e.name, origin=e.origin, files=dict(e.bundle.files), reading=e.bundle.reading
                ).model_dump()
                for e in own
            ],
            "records": space.records.dump(),
        }
        files: dict[str, bytes] = {}
        left_out: list[str] = []
        known, self._digests = self._digests, {}

        def refer(data: bytes, name: str) -> dict[str, str]:
            _, digest = self._digests[id(data)] = known.get(id(data)) or (
                data,
                hashlib.sha256(data).hexdigest(),
            )
            if digest in files or len(data) + sum(map(len, files.values())) <= limits.MAX_SAVED_FILE_BYTES:
                files[digest] = data
            else:
                left_out.append(name)
            return {_FILE: digest}

        content = _replace_files(content, refer)
        self.files = files
        return json.dumps(
            {"version": VERSION, **content, "files": list(files), "problem": _too_big(left_out)}
        )


def _too_big(names: list[str]) -> str:
    if not names:
        return ""
    most = limits.MAX_SAVED_FILE_BYTES // 10**6
    return f"This browser keeps at most {most} MB of your files. A reload will lose {_listed(names)}."


def _listed(names: list[str]) -> str:
    return ", ".join(map(quote, dict.fromkeys(names)))


def _replace_files(value: Any, replace: Callable[[Any, str], Any], name: str = "") -> Any:
    """Return a copy of `value` with each file's bytes or `$file` reference passed through `replace`.

    `replace` also gets the file's name.
    """
    if isinstance(value, bytes) or (isinstance(value, dict) and list(value) == [_FILE]):
        return replace(value, name)
    if isinstance(value, dict):
        return {key: _replace_files(item, replace, value.get("name", name)) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_replace_files(item, replace, name) for item in value]
    return value


def restore(space: Workspace, snapshot: str, files: Mapping[str, bytes]) -> list[str]:
    """Apply a snapshot to a new workspace, and return a sentence for each part that is missing.

    Raises TokvizError if the snapshot cannot be read. The workspace is then unchanged.
    """
    missing: list[str] = []

    def fetch(reference: dict[str, Any], name: str) -> bytes | None:
        if (data := files.get(reference[_FILE])) is None:
            missing.append(name)
        return data

    try:
        content = json.loads(snapshot)
        if content["version"] > VERSION:
            raise TokvizError("A newer tokviz saved the work in this browser. Update tokviz to open it.")
        read = _Snapshot.model_validate(_replace_files(content, fetch))
        fields = read_fields(Workspace, read.workspace, skip=_NOT_PLAIN)
        _validate(fields)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise TokvizError("The work that this browser saved is damaged, and cannot be opened.") from None
    problems = [f"This browser could not keep {_listed(missing)}. Upload it again."] if missing else []
    names = {name: name for name in space.entries} | _restore_entries(space, read.entries)
    for side in ("a", "b"):
        chosen = fields.get(side, getattr(space, side))
        fields[side] = names.get(chosen, getattr(space, side))
        if chosen not in names:
            problems.append(
                f"The tokenizer {quote(chosen)} is no longer open. You are seeing {fields[side]}."
            )
            fields["token_id"] = None
    vars(space).update(fields)
    for key, values in read.records.items():
        space.records.put(key, values)
    return problems


def _validate(fields: Mapping[str, Any]) -> None:
    """Raise ValueError if the restored options or texts are not ones that the app's controls allow."""
    if "options" in fields:
        overrides = fields["options"].overrides
        share.Options.model_validate(overrides)
        if not set(overrides) <= {"truncation", "padding"}:
            raise ValueError("only truncation and padding can be overridden")
    texts = [fields.get("text", ""), fields.get("pair", ""), *fields.get("texts", {}).values()]
    if max(map(len, texts)) > limits.MAX_APP_TEXT_CHARS:
        raise ValueError("a text is too long")


def _restore_entries(space: Workspace, entries: list[dict[str, Any]]) -> dict[str, str]:
    """Add the saved tokenizers. Return the name that each one has now, by its saved name."""
    names = {}
    for saved in entries[: limits.MAX_VISITOR_FILES + 2]:
        with contextlib.suppress(ValueError, TokvizError):  # a missing file has been reported already
            if (entry := _SavedEntry.model_validate(saved)).is_allowed:
                bundle = Bundle(entry.name, entry.files, reading=entry.reading)
                names[entry.name] = space.add(bundle, entry.origin).name
    return names
