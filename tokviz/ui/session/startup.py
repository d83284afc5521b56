"""The workspace that a new visitor gets: the samples, and the sources named on the command line."""

import contextlib
import functools
import json
import os

from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.samples import read_sample, samples
from tokviz.runtimes.load import open_source
from tokviz.ui.session.workspace import Origin, Side, Workspace

SOURCES_VARIABLE = "TOKVIZ_SOURCES"

_sample = functools.cache(read_sample)


def starting_workspace() -> tuple[Workspace, list[str]]:
    """Return a new visitor's workspace, and a message for each source that could not be read."""
    space = Workspace({}, a="wordpiece", b="byte-bpe")
    for sample in samples():
        space.add(_sample(sample.name), Origin("sample", sample.name))
    sources, problems = _command_line()
    named = []
    for source in sources:
        try:
            bundle = open_source(source)  # read for each visitor, so that a reload shows an edited file
            named.append(space.add(bundle, Origin("command line", source)).name)
            problems += [f"{bundle.name}: {notice}" for notice in bundle.notices]
        except TokvizError as error:
            problems.append(str(error))
    space.entries = {name: space.entries[name] for name in [*named, *space.entries]}
    space.a, space.b = [*named, space.a][0], [*named[1:], space.b][0]
    return space, problems


def sides_from_the_command_line() -> list[Side]:
    """Return the sides whose tokenizer the command line names: the first source is A, and the second is B."""
    sides: list[Side] = ["a", "b"]
    return sides[: len(_command_line()[0])]


def _command_line() -> tuple[list[str], list[str]]:
    """Return the sources that the environment lists, and a message if the list is invalid."""
    value = os.environ.get(SOURCES_VARIABLE) or "[]"
    with contextlib.suppress(ValueError):
        sources = json.loads(value)
        if isinstance(sources, list) and all(isinstance(source, str) for source in sources):
            return sources, []
    return [], [f'{SOURCES_VARIABLE} is {quote(value)}. Make it a JSON list, such as ["tokenizer.json"].']
