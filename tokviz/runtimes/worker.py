"""The child's side: answers lines of JSON with the real library.

It runs in the user's own environment, so it imports nothing of tokviz and keeps to the syntax of Python 3.8.
A message's `op` names a method of `Worker`.
"""

from __future__ import annotations

import array
import base64
import importlib
import json
import os
import platform
import signal
import sys
from typing import Any


class Worker:
    name: str
    library: Any
    tokenizer: Any
    compiled = False
    """`tokenizers` 1.x encodes through a compiled tokenizer, which has no offsets and no pre-split input."""

    def start(self, message: dict[str, Any]) -> dict[str, Any]:
        self.name = message["library"]
        try:
            self.library = importlib.import_module(self.name)
        except ImportError as error:
            return {"failure": "not installed", "message": f"{sys.executable} cannot import it: {error}."}
        return {"version": self.library.__version__, "python": platform.python_version()}

    def load(self, message: dict[str, Any]) -> dict[str, Any]:
        if self.name == "transformers":
            self.tokenizer = self.library.AutoTokenizer.from_pretrained(
                message["source"], revision=message["revision"], trust_remote_code=False
            )
        else:
            cls = self.library.Tokenizer
            tokenizer = cls.from_file(message["path"]) if "path" in message else cls.from_str(message["json"])
            self.compiled = hasattr(tokenizer, "compile")
            self.tokenizer = tokenizer.compile() if self.compiled else tokenizer
        return {"class": type(self.tokenizer).__name__}

    def encode(self, message: dict[str, Any]) -> dict[str, Any]:
        text, pair, special = message["text"], message["pair"], message["add_special_tokens"]
        words = isinstance(text, list)
        if self.name == "transformers":
            batch = self.tokenizer(
                text, pair, add_special_tokens=special, is_split_into_words=words, return_token_type_ids=True
            )
            reply = {"ids": batch["input_ids"], "type_ids": batch["token_type_ids"]}
            encoding = batch.encodings[0] if batch.encodings else None
        elif self.compiled:
            if words:
                raise ValueError("tokenizers 1.x takes no pre-split input")
            encoding = self.tokenizer.encode(
                text if pair is None else (text, pair), add_special_tokens=special
            )
            return {"ids": encoding.ids, "type_ids": encoding.type_ids}
        else:
            encoding = self.tokenizer.encode(text, pair, is_pretokenized=words, add_special_tokens=special)
            reply = {"ids": encoding.ids, "type_ids": encoding.type_ids}
        if message["details"] and encoding is not None:
            reply.update(
                {field: getattr(encoding, field, None) for field in ("tokens", "offsets", "word_ids")}
            )
        return reply

    def count(self, message: dict[str, Any]) -> dict[str, Any]:
        """Many texts' ids in one packed array, their lengths, and which of them decode to another text."""
        texts, tokenizer = message["texts"], self.tokenizer
        encode = tokenizer.encode_batch if self.compiled else tokenizer.encode_batch_fast
        encodings = encode(texts, add_special_tokens=False)
        lists = [encoding.ids for encoding in encodings]
        if self.compiled:
            decoded = [tokenizer.decode(encoding, skip_special_tokens=False) for encoding in encodings]
        else:
            decoded = tokenizer.decode_batch(lists, skip_special_tokens=False)
        packed = array.array("I")
        for ids in lists:
            packed.fromlist(ids)
        return {
            "ids": base64.b64encode(packed).decode(),
            "lengths": list(map(len, lists)),
            "changed": [index for index, text in enumerate(texts) if text != decoded[index]],
        }

    def decode(self, message: dict[str, Any]) -> dict[str, Any]:
        return {
            "text": self.tokenizer.decode(message["ids"], skip_special_tokens=message["skip_special_tokens"])
        }


def answer(worker: Worker, message: dict[str, Any]) -> str:
    try:
        return json.dumps(getattr(worker, message["op"])(message))
    except MemoryError:
        return json.dumps({"failure": "out of memory"})
    except BaseException as error:  # a Rust panic is not an Exception
        failure = "refused" if isinstance(error, Exception) else "crashed"
        return json.dumps({"failure": failure, "message": " ".join(str(error).split())[:600] or repr(error)})


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not land among the replies
    # If the parent is killed, nobody else would stop a library that never returns.
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    worker = Worker()
    for line in sys.stdin.buffer:
        message = json.loads(line)
        alarm(int(message["seconds"]) + 10)
        print(answer(worker, message), file=replies, flush=True)
        alarm(0)


if __name__ == "__main__":
    main()
