import json
import os
import socket
import subprocess
import sys

import pytest
from rich.cells import cell_len

from tests.support import DATA, ROOT
from tests.support.cli import HOSTILE, reference, run
from tokviz.cli import COMMANDS

FIELDS = [
    "ids",
    "tokens",
    "offsets",
    "word_ids",
    "type_ids",
    "sequence_ids",
    "attention_mask",
    "special_tokens_mask",
]


def fields(encoding):
    return json.loads(json.dumps({name: getattr(encoding, name) for name in FIELDS}))


@pytest.mark.parametrize(
    ("args", "arguments"),
    [
        (["Héllo, 東京 🤗"], {"sequence": "Héllo, 東京 🤗"}),
        (["a cat", "--pair", "a dog"], {"sequence": "a cat", "pair": "a dog"}),
        (["a cat", "--no-special-tokens"], {"sequence": "a cat", "add_special_tokens": False}),
        (["a cat.", "--pre-split"], {"sequence": ["a", "cat."], "is_pretokenized": True}),
        (['["New York", "!"]', "--pre-split"], {"sequence": ["New York", "!"], "is_pretokenized": True}),
        (["--", "-x"], {"sequence": "-x"}),
        ([""], {"sequence": ""}),
    ],
)
def test_json_has_the_librarys_fields(args, arguments):
    expected = fields(reference("wordpiece").encode(**arguments))
    assert json.loads(run("encode", "--json", "wordpiece", *args).stdout) == {
        "version": 1,
        **expected,
        "overflowing": [],
    }
    assert json.loads(run("trace", "--json", "wordpiece", *args).stdout)["encoding"] == expected


def test_set_changes_the_tokenizer_and_overflow_is_listed():
    library = reference("wordpiece")
    library.enable_truncation(4)
    setting = 'truncation={"max_length": 9, "strategy": "LongestFirst", "stride": 0}'
    printed = run(
        "encode", "wordpiece", "a b c d e", "--json", "--set", setting, "--set", "truncation.max_length=4"
    )
    assert json.loads(printed.stdout)["overflowing"] == list(
        map(fields, library.encode("a b c d e").overflowing)
    )


def test_too_many_overflow_windows_do_not_block_the_ids():
    file = DATA / "faulty/trunc-overflow-512-511-50k-tokens.json"
    printed = run("encode", file, "--json", input="a " * 50_000)
    assert (len(json.loads(printed.stdout)["ids"]), json.loads(printed.stdout)["overflowing"]) == (512, None)
    assert "The file sets truncation" in printed.stderr


def test_a_file_and_a_pipe_are_read_byte_for_byte(tmp_path):
    text = "\ufeffone\r\ntwo\0\r \n"
    (tmp_path / "text").write_bytes(text.encode())
    from_file = run("encode", "byte-bpe", "--ids", "--file", tmp_path / "text").stdout
    assert from_file == run("encode", "byte-bpe", "--ids", input=text.encode()).stdout
    assert list(map(int, from_file.split())) == reference("byte-bpe").encode(text).ids
    assert run("decode", "byte-bpe", "--raw", input=from_file).stdout_bytes == text.encode()


def test_notices_stay_out_of_the_json():
    printed = run("encode", DATA / "starter/wordpiece-opcodes.txt", "push mov MOV", "--json")
    assert json.loads(printed.stdout)["tokens"] == ["[CLS]", "push", "mov", "[UNK]", "[SEP]"]
    assert "cut-off second copy" in printed.stderr


def test_decode_names_the_ids_that_it_skips():
    printed = run("decode", "wordpiece-opcodes", "[75,", "99999,", "72]", "--json")
    assert json.loads(printed.stdout)["text"] == reference("wordpiece-opcodes").decode([75, 99999, 72])
    assert "Skipped id 99999" in printed.stderr


def test_a_trace_lists_steps_with_their_pieces():
    steps = json.loads(run("trace", "wordpiece", "Hé cat", "--json").stdout)["steps"]
    [split] = [step for step in steps if step["component"] == "BertPreTokenizer"]
    assert [(piece["text"], piece["span"]) for piece in split["pieces"]] == [("he", [0, 2]), ("cat", [3, 6])]


def test_a_trace_is_written_as_one_page(tmp_path):
    assert run("trace", "wordpiece", "cat", "--html", tmp_path / "t.html").stdout == ""
    assert "BertNormalizer" in (tmp_path / "t.html").read_text(encoding="utf-8")


def test_a_trace_shows_why_its_decoder_failed():
    printed = run("trace", DATA / "faulty/decoder-strip-overrun.json", "a")
    assert (printed.exit_code, "decoding fails: " in printed.stdout) == (1, True)


@pytest.mark.parametrize("command", ["encode", "trace"])
def test_colour_follows_the_terminal_and_no_color(command):
    assert "\x1b[" not in run(command, "wordpiece", "cat").stdout
    assert "48;5;" in run(command, "wordpiece", "cat", FORCE_COLOR="1").stdout
    assert "\x1b[" not in run(command, "wordpiece", "cat", FORCE_COLOR="1", NO_COLOR="1").stdout


@pytest.mark.parametrize("command", ["encode", "trace"])
def test_long_output_is_wrapped_to_the_terminal(command):
    lines = run(command, "wordpiece", "Héllo, unbelievable 東京! " * 60, COLUMNS="60").stdout.splitlines()
    assert 50 < max(map(cell_len, lines)) <= 60


def test_escapes_in_texts_files_and_names_are_shown_as_text(tmp_path):
    file = tmp_path / f"{HOSTILE}.json"
    model = {"type": "WordLevel", "vocab": {HOSTILE: 0}, "unk_token": HOSTILE}
    file.write_text(f"{HOSTILE}\n{json.dumps({'model': model})}")
    for command, argument in (("encode", HOSTILE), ("trace", HOSTILE), ("decode", 0)):
        for extra in ([], ["--json"]):
            printed = run(command, file, argument, *extra)
            assert (printed.exit_code, "[bold]:smile:" in printed.stdout) == (0, True)
            assert not set(printed.output) & set("\x1b\x07\x9b\u202e\r")
    assert json.loads(printed.stdout)["text"] == HOSTILE


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["encod", "wordpiece", "a"], 'Did you mean "encode"'),
        (["missing.json"], 'no file "missing.json"'),
        (["encode", "bpe-broken", "a"], "pre_tokenizer.behavior"),
        (["encode", "wordpiece", "a", "--file", "b"], "Give one of them"),
        (["encode", "wordpiece", "--file", "missing.txt"], "no file"),
        (["encode", "wordpiece", "caf\udce9"], "byte 0xE9"),
        (["encode", "wordpiece", "-x"], "put -- before it"),
        (["encode", "wordpiece", "a", "--set", "truncation"], "PATH=VALUE"),
        (["encode", "wordpiece", "a", "--set", "truncation={oops"], "not valid JSON"),
        (["trace", "wordpiece", "a", "--html", "missing/t.html"], "Cannot write"),
        (["decode", "wordpiece", "1", "-5"], "Ids run from 0"),
        (["decode", "wordpiece", "1", "--jsno"], "No such option"),
        (["decode", "wordpiece"], "no ids"),
    ],
)
def test_what_cannot_run_gets_a_message_and_status_2(args, message):
    printed = run(*args)
    assert (printed.exit_code, printed.stdout) == (2, "")
    assert message in printed.stderr


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        printed = run("wordpiece", "--port", port)
    assert (printed.exit_code, printed.stderr) == (
        2,
        f"Error: Port {port} is in use. Choose another with --port.\n",
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_in_the_help(command):
    assert f"  {command} " in run("--help").stdout
    assert "--json" in run(command, "--help").stdout


@pytest.mark.slow
@pytest.mark.parametrize("extra", [[], ["--json"]])
def test_a_closed_pipe_ends_the_command_quietly(extra):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tokviz", "encode", "wordpiece", "cat", *extra]
    done = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
