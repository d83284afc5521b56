"""Reads the conversations of a corpus file, one row at a time."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tokviz.errors import TokvizError
from tokviz.formats.chat.conversation import Conversation, plain_data, read_conversation
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.formats.corpus.rows import Log

#: Takes the place of a conversation's text if it has none, because a corpus pass skips empty rows.
_NO_TEXT = "\ufffc"


@dataclass(frozen=True)
class ChatRow:
    #: The line on which the row starts. In a JSON array or a Parquet file, the row's number.
    line: int
    conversation: Conversation
    #: The length of the messages' text. A row with none, such as a tool call, is not a text of the corpus.
    chars: int


@dataclass
class _RecordLog(Log):
    """A log that keeps the record of the latest row."""

    record: object = None

    def conversation_text(self, number: int, record: object) -> str:
        bad_before, self.record = self.bad, record
        text = super().conversation_text(number, record)
        return text if text.strip() or self.bad > bad_before else _NO_TEXT

    def remark(self, topic: str, message: str) -> None:
        if topic != "conversations":  # that remark says that no template is applied
            super().remark(topic, message)


class ChatPass:
    """An iterator that reads the conversations of a corpus once, from start to end."""

    def __init__(self, corpus: Corpus) -> None:
        self.texts = CorpusPass(corpus)
        self.texts.log = self.log = _RecordLog(corpus.name, corpus.column, corpus.skip_bad_rows)

    def __iter__(self) -> Iterator[ChatRow]:
        for line, text in self.texts:
            record, self.log.record = self.log.record or text, None
            try:
                # Parquet can contain values that JSON cannot, such as the bytes of an image.
                data = plain_data(record) if self.log.format == "parquet" else record
                yield ChatRow(line, read_conversation(data), 0 if text == _NO_TEXT else len(text))
            except TokvizError as error:
                self.log.bad_row(line, str(error).partition(". ")[0])


def has_conversations(corpus: Corpus) -> bool:
    """Return whether the first row of a corpus is a conversation."""
    reader = ChatPass(replace(corpus, skip_bad_rows=True))
    with contextlib.suppress(TokvizError):  # the pass that counts reports a damaged file
        return next(iter(reader.texts), None) is not None and reader.log.record is not None
    return False


def conversation_at(corpus: Corpus, line: int) -> Conversation:
    """Return the conversation that starts on this line of a corpus.

    In a JSON array or a Parquet file, `line` is the number of the item or the row.
    """
    reader = ChatPass(replace(corpus, skip_bad_rows=True))
    row = next((row for row in reader if row.line >= line), None)
    if row is None or row.line != line:
        raise TokvizError(f"There is no conversation at {reader.log.place(line)}. Choose another row.")
    return row.conversation
