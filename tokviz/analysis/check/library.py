"""Asks the installed `tokenizers` library whether it loads a file. The rules only predict that."""

import re
from dataclasses import dataclass

from tokviz.runtimes.child import Outcome
from tokviz.runtimes.library import WORTH_RETRYING, run_tokenizers

_FORMAT_2 = re.compile(rb'"version"\s*:\s*"2\.0"')


@dataclass(frozen=True)
class LoadAttempt:
    """Whether the installed `tokenizers` loaded a file, with a message for the user."""

    loaded: bool
    #: A sentence that names the library and its version.
    message: str
    worth_retrying: bool


def try_loading(data: bytes, subject: str) -> LoadAttempt:
    """Load the bytes of a tokenizer.json in a child process. The message calls the file `subject`."""
    run = run_tokenizers(data)
    if run.loaded:
        message = f"The installed {run.label} loads {subject}."
    elif run.outcome is Outcome.REFUSED:
        message = f"The installed {run.label} refuses {subject}: {run.message}"
        if (run.version or "").startswith("0.") and _FORMAT_2.search(data):
            message += " The file is in format 2.0, which needs tokenizers 1.0 or later."
    else:
        message = f"{run.label} could not test {subject} ({run.outcome}). {run.message}"
    return LoadAttempt(run.loaded, message, run.outcome in WORTH_RETRYING)
