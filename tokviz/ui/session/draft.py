"""The server's copy of each editor's text, and the edits that the browser sends for it."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits


@dataclass
class Draft:
    """The server's copy of one editor's text.

    An edit keeps the first `head` and last `tail` UTF-16 units, and puts `middle` between them.
    """

    text: str
    session: str = field(default_factory=lambda: secrets.token_hex(4))
    revision: int = 0
    seq: int = 0  # the number of the last message that was applied
    #: The live route reads a draft from another thread.
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False, compare=False)

    def replace(self, text: str) -> None:
        with self._lock:
            self.text = text
            self.revision += 1

    def is_current(self, message: Mapping[str, Any]) -> bool:
        return (message.get("session"), message.get("revision")) == (self.session, self.revision)

    def take(self, message: Mapping[str, Any]) -> bool:
        """Apply an edit from the browser. Return False if the edit is outdated or refused."""
        with self._lock:
            if not self.is_current(message) or message["seq"] <= self.seq:
                return False
            self.seq = message["seq"]
            # A rebuilt editor sends no edit, to ask for the text. An editor refuses a long text itself.
            if "middle" not in message or (text := _edited(self.text, message)) is None:
                self.replace(self.text)
                return False
            self.text = text
            return True

    def preview(self, message: Mapping[str, Any]) -> str | None:
        """Return the text that an edit gives, without keeping it. Return None if it is outdated or refused.

        The edit's `seq` is that of the last message that the browser has sent through Streamlit.
        """
        with self._lock:
            is_valid = self.is_current(message) and message["seq"] >= self.seq
            return _edited(self.text, message) if is_valid else None


class Drafts(dict[str, Draft]):
    """The draft of each editor, by the editor's name."""


def _edited(text: str, edit: Mapping[str, Any]) -> str | None:
    """Return the text after an edit, or None if it is over the limit."""
    old, middle = (each.encode("utf-16-le", "surrogatepass") for each in (text, edit["middle"]))
    new = old[: 2 * edit["head"]] + middle + old[len(old) - 2 * edit["tail"] :]
    text = new.decode("utf-16-le", "replace")
    return text if len(text) <= limits.MAX_APP_TEXT_CHARS else None
