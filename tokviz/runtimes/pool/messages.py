"""The messages between the server and a worker. Both ends are tokviz's own code, so they can be pickles."""

import io
import pickle
from typing import IO, Any, Literal

#: The server sends "run" and "stop". A worker sends "progress", and ends each job with one of the others.
Kind = Literal["run", "stop", "progress", "returned", "raised", "stopped", "out of memory"]
Message = tuple[Kind, Any]

#: A worker's first line. An environment may print a greeting before it.
READY = b"tokviz worker ready\n"
_SIZE_BYTES = 8


class Pickler(pickle.Pickler):
    """A pickler that can also copy an exception whose class takes other arguments than a message."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Exception):
            return _exception, (type(value), value.args), vars(value)
        return NotImplemented

    @classmethod
    def dumps(cls, value: object) -> bytes:
        cls(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        return buffer.getvalue()


def _exception(kind: type[Exception], arguments: tuple[Any, ...]) -> Exception:
    return kind.__new__(kind, *arguments)


def send(pipe: IO[bytes], kind: Kind, content: object = None) -> None:
    data = pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL)
    pipe.write(len(data).to_bytes(_SIZE_BYTES))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """Return the next message, or None if the other end has closed the pipe."""
    size = int.from_bytes(pipe.read(_SIZE_BYTES))
    data = pipe.read(size)
    return pickle.loads(data) if size and len(data) == size else None
