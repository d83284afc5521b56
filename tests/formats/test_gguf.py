"""Reading the header of a GGUF file."""

import io
import random
import struct

import gguf
import pytest

from tokviz.errors import LimitError, TokvizError
from tokviz.formats.vocabularies.gguf import is_gguf, parse_header, read_header

WEIGHTS = b"weights" * 100


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "model.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list(["a", "", "é" * 40, b"\xff"])
    writer.add_token_scores([0.5, -1.0, 0.0, 2.0])
    writer.add_add_bos_token(True)
    writer.add_int64("number", -7)
    writer.add_token_merges(["a b"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path.read_bytes()


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 3))


def test_values_are_those_that_the_gguf_package_wrote(header):
    assert parse_header(header + WEIGHTS, name="m") == {
        "general.architecture": b"llama",
        "tokenizer.ggml.tokens": [b"a", b"", "é".encode() * 40, b"\xff"],
        "tokenizer.ggml.scores": [0.5, -1.0, 0.0, 2.0],
        "tokenizer.ggml.add_bos_token": True,
        "number": -7,
        "tokenizer.ggml.merges": [b"a b"],
    }


@pytest.mark.parametrize("kind", [io.BytesIO, Trickle])
def test_no_byte_after_the_metadata_is_read(header, kind):
    stream = kind(header + WEIGHTS)
    assert read_header(stream, name="m") == header
    assert stream.tell() == len(header)


def test_every_truncation_is_refused(header):
    for size in range(len(header)):
        with pytest.raises(TokvizError, match="m is a truncated GGUF file"):
            read_header(io.BytesIO(header[:size]), name="m")
        with pytest.raises(TokvizError, match="m is a truncated GGUF file"):
            parse_header(header[:size], name="m")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (struct.pack("<Q", 2**60), "keys, but the limit"),
        (struct.pack("<QQ", 1, 2**60), "limit of 64 MB in the name of a key"),
        (struct.pack("<QQcIIQ", 1, 1, b"k", 9, 8, 2**60), "array items, but the limit"),
        (struct.pack("<QQcIQ", 1, 1, b"k", 8, 2**60), 'limit of 64 MB in the value of "k"'),
    ],
)
def test_absurd_counts_are_refused(rest, message):
    with pytest.raises(LimitError, match=message):
        read_header(io.BytesIO(b"GGUF" + struct.pack("<IQ", 3, 0) + rest), name="m")


@pytest.mark.parametrize(("version", "message"), [(b"\1\0\0\0", "version 1"), (b"\0\0\0\3", "big-endian")])
def test_other_versions_are_named(header, version, message):
    with pytest.raises(TokvizError, match=message):
        parse_header(b"GGUF" + version + header[8:], name="m")


def test_a_changed_byte_gives_a_header_or_a_clear_error(header):
    rng, refused = random.Random(0), 0
    for _ in range(1000):
        data = bytearray(header)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 8, 9, 255, rng.randrange(256)])
        try:
            parse_header(read_header(io.BytesIO(data), name="m"), name="m")
        except TokvizError:
            refused += 1
    assert 100 < refused < 900


def test_a_text_that_starts_with_the_signature_is_not_gguf(header):
    assert is_gguf(header)
    assert not is_gguf(b"GGUF is a file format")
