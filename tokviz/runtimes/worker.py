"""The script that runs in the child process and answers each line of JSON with the real library.

It may run in the user's own environment, so it imports nothing from tokviz and uses Python 3.8 syntax.
The first message, `start`, chooses an adapter. The `op` of each later message names a method of that adapter,
and its other keys are the method's arguments. To add a library, write an adapter and add it to `adapter_for`.
"""

from __future__ import annotations

import array
import base64
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from typing import Any


class Adapter:
    """The base class of the objects that load a tokenizer in one library, and encode and decode with it."""

    tokenizer: Any

    def __init__(self, library: Any) -> None:
        self.library = library

    def positions(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        """Return the offsets and the word ids, if the library has them."""
        return {}

    def decode(self, ids: list[int], skip_special_tokens: bool) -> dict[str, Any]:
        return {"text": self.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens)}


class Tokenizers0(Adapter):
    """The adapter for tokenizers 0.23."""

    def load(self, json: str | None = None, path: str | None = None) -> dict[str, Any]:
        cls = self.library.Tokenizer
        self.tokenizer = self._prepare(cls.from_file(path) if json is None else cls.from_str(json))
        return {"class": type(self.tokenizer).__name__}

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        encoding = self.tokenizer.encode(
            text, pair, is_pretokenized=isinstance(text, list), add_special_tokens=add_special_tokens
        )
        return {"ids": encoding.ids, "type_ids": encoding.type_ids}

    def positions(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        encoding = self.tokenizer.encode(
            text, pair, is_pretokenized=isinstance(text, list), add_special_tokens=add_special_tokens
        )
        return {"offsets": encoding.offsets, "word_ids": encoding.word_ids}

    def count(self, texts: list[str]) -> dict[str, Any]:
        """Return all ids in one packed array, each text's length, and which texts decode to another text."""
        id_lists, decoded = self._round_trip(texts)
        packed = array.array("I")
        for ids in id_lists:
            packed.fromlist(ids)
        return {
            "ids": base64.b64encode(packed).decode(),
            "lengths": list(map(len, id_lists)),
            "changed": [index for index, text in enumerate(texts) if text != decoded[index]],
        }

    def _prepare(self, tokenizer: Any) -> Any:
        return tokenizer

    def _round_trip(self, texts: list[str]) -> tuple[list[list[int]], list[str]]:
        id_lists = [each.ids for each in self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        return id_lists, self.tokenizer.decode_batch(id_lists, skip_special_tokens=False)


class Tokenizers1(Tokenizers0):
    """The adapter for tokenizers 1.0. It uses a compiled tokenizer, which takes no pre-split input."""

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        if isinstance(text, list):
            raise ValueError("tokenizers 1.0 takes no pre-split input")
        texts = text if pair is None else (text, pair)
        encoding = self.tokenizer.encode(texts, add_special_tokens=add_special_tokens)
        return {"ids": encoding.ids, "type_ids": encoding.type_ids}

    def positions(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        return {}

    def _prepare(self, tokenizer: Any) -> Any:
        return tokenizer.compile()

    def _round_trip(self, texts: list[str]) -> tuple[list[list[int]], list[str]]:
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        decoded = [self.tokenizer.decode(each, skip_special_tokens=False) for each in encodings]
        return [each.ids for each in encodings], decoded


class Transformers(Adapter):
    """The adapter for transformers' AutoTokenizer."""

    def load(self, source: str, revision: str | None, subfolder: str = "") -> dict[str, Any]:
        self.tokenizer = self.library.AutoTokenizer.from_pretrained(
            source, revision=revision, subfolder=subfolder, trust_remote_code=False
        )
        return {"class": type(self.tokenizer).__name__}

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        options = {"add_special_tokens": add_special_tokens, "is_split_into_words": isinstance(text, list)}
        batch = self.tokenizer(text, pair, return_token_type_ids=True, **options)
        return {"ids": batch["input_ids"], "type_ids": batch["token_type_ids"]}

    def positions(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        if not self.tokenizer.is_fast:
            return {}
        options = {"add_special_tokens": add_special_tokens, "is_split_into_words": isinstance(text, list)}
        batch = self.tokenizer(text, pair, return_offsets_mapping=True, **options)
        return {"offsets": batch["offset_mapping"], "word_ids": batch.word_ids()}


class Tiktoken(Adapter):
    """The adapter for tiktoken's Encoding."""

    def load(self, rank_file: str, pattern: str, special_tokens: Any, as_text: bool) -> dict[str, Any]:
        ranks = {base64.b64decode(token): int(id) for token, id in map(str.split, rank_file.splitlines())}
        self._allowed: Any = set() if as_text else "all"
        self.tokenizer = self._build(ranks, pattern, special_tokens)
        return {"class": type(self.tokenizer).__name__}

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        if isinstance(text, list) or pair is not None:
            raise ValueError("It takes one text, and no pair or pre-split input.")
        return {"ids": self._ids(text, add_special_tokens)}

    def decode(self, ids: list[int], skip_special_tokens: bool) -> dict[str, Any]:
        kept = [id for id in ids if not (skip_special_tokens and self.tokenizer.is_special_token(id))]
        return {"text": self.tokenizer.decode(kept)}

    def _build(self, ranks: dict[bytes, int], pattern: str, special_tokens: dict[str, int]) -> Any:
        return self.library.Encoding(
            "", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens
        )

    def _ids(self, text: str, add_special_tokens: bool) -> Any:
        return self.tokenizer.encode(text, allowed_special=self._allowed, disallowed_special=())


class MistralCommon(Tiktoken):
    """The adapter for mistral-common's Tekkenizer."""

    def decode(self, ids: list[int], skip_special_tokens: bool) -> dict[str, Any]:
        policy = self._tekken.SpecialTokenPolicy["IGNORE" if skip_special_tokens else "KEEP"]
        return {"text": self.tokenizer.decode(ids, policy)}

    def _build(self, ranks: dict[bytes, int], pattern: str, special_tokens: dict[str, int]) -> Any:
        self._tekken = tekken = importlib.import_module("mistral_common.tokens.tokenizers.tekken")
        encoded = enumerate(map(base64.b64encode, ranks))
        vocab = [{"rank": rank, "token_bytes": token, "token_str": None} for rank, token in encoded]
        special = [{"rank": id, "token_str": text, "is_control": True} for text, id in special_tokens.items()]
        size = len(vocab) + len(special)
        return tekken.Tekkenizer(vocab, special, pattern, size, len(special), tekken.TokenizerVersion.v7)

    def _ids(self, text: str, add_special_tokens: bool) -> Any:
        return self.tokenizer.encode(text, bos=add_special_tokens, eos=False)


class LlamaTokenize(Adapter):
    """The adapter for llama.cpp's program `llama-tokenize`. Here `library` is the program's path."""

    def version(self) -> str:
        """Return the build that `llama-cli` in the same folder reports. llama-tokenize reports none."""
        cli = shutil.which("llama-cli", path=os.path.dirname(os.path.realpath(self.library)))
        printed = cli and subprocess.run([cli, "--version"], input=b"", capture_output=True).stderr
        found = re.search(rb"version: (.+)", printed or b"")
        return f"build {found[1].decode().strip()}" if found else "of an unknown build"

    def load(self, path: str, as_text: bool) -> dict[str, Any]:
        self._command = [self.library, "-m", path, "--stdin", "--ids", "--no-escape"]
        self._command += ["--no-parse-special"] * as_text
        return {"class": "llama-tokenize"}

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        if isinstance(text, list) or pair is not None:
            raise ValueError("It takes one text, and no pair or pre-split input.")
        command = self._command + ["--no-bos"] * (not add_special_tokens)
        run = subprocess.run(command, input=text.encode(), capture_output=True)
        if run.returncode:
            log = run.stderr.decode(errors="replace").strip().splitlines()
            reason = next((line for line in log if "error" in line.lower()), log[-1] if log else "")
            raise (ValueError if run.returncode > 0 else SystemExit)(reason)  # a signal is a crash
        return {"ids": json.loads(run.stdout.splitlines()[-1])}

    def decode(self, ids: list[int], skip_special_tokens: bool) -> dict[str, Any]:
        raise ValueError("llama-tokenize does not decode.")


class SentencePiece(Adapter):
    """The adapter for sentencepiece's SentencePieceProcessor."""

    def load(self, model: str) -> dict[str, Any]:
        self.tokenizer = self.library.SentencePieceProcessor(model_proto=base64.b64decode(model))
        return {"class": type(self.tokenizer).__name__}

    def encode(self, text: Any, pair: Any, add_special_tokens: bool) -> dict[str, Any]:
        if isinstance(text, list) or pair is not None:
            raise ValueError("It takes one text, and no pair or pre-split input.")
        return {"ids": self.tokenizer.encode(text)}

    def decode(self, ids: list[int], skip_special_tokens: bool) -> dict[str, Any]:
        return {"text": self.tokenizer.decode(ids)}


def adapter_for(library: Any) -> Adapter:
    """Return the adapter for an imported library."""
    adapters = {
        "transformers": Transformers,
        "sentencepiece": SentencePiece,
        "tiktoken": Tiktoken,
        "mistral_common": MistralCommon,
    }
    if library.__name__ in adapters:
        return adapters[library.__name__](library)
    return Tokenizers1(library) if hasattr(library.Tokenizer, "compile") else Tokenizers0(library)


class Worker:
    """Passes each message to the adapter that `start` chose."""

    adapter: Adapter

    def __init__(self, choose_adapter: Any) -> None:
        self._choose_adapter = choose_adapter

    def start(self, library: str) -> dict[str, Any]:
        if library == "llama.cpp":
            if not (program := shutil.which("llama-tokenize")):
                return {"failure": "not installed", "message": "There is no llama-tokenize on the PATH."}
            self.adapter = adapter = LlamaTokenize(program)
            return {"version": adapter.version()}
        try:
            module = importlib.import_module(library)
        except ImportError as error:
            return {"failure": "not installed", "message": f"{sys.executable} cannot import it: {error}."}
        self.adapter = self._choose_adapter(module)
        return {"version": module.__version__}

    def answer(self, op: str, **arguments: Any) -> str:
        try:
            return json.dumps(getattr(self if op == "start" else self.adapter, op)(**arguments))
        except MemoryError:
            return json.dumps({"failure": "out of memory"})
        except BaseException as error:  # a Rust panic is not an Exception
            failure = "refused" if isinstance(error, Exception) else "crashed"
            message = " ".join(str(error).split())[:600] or repr(error)
            return json.dumps({"failure": failure, "message": message})


def main(choose_adapter: Any = adapter_for) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # send what a library prints to stderr, away from the replies
    # The alarm stops a library that never returns, even if the parent process was killed.
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    worker = Worker(choose_adapter)
    for line in sys.stdin.buffer:
        message = json.loads(line)
        alarm(int(message.pop("seconds")) + 10)
        print(worker.answer(**message), file=replies, flush=True)
        alarm(0)


if __name__ == "__main__":
    main()
