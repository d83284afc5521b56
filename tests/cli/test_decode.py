"""`tokviz decode --trace`, and the causes of a failed round trip in `tokviz trace`."""

import json

from tokenizers.decoders import DecodeStream

from tests.support.cli import reference, run


def test_the_json_of_a_trace_has_the_steps_and_the_stream():
    library, stream = reference("sentencepiece-bpe"), DecodeStream(skip_special_tokens=True)
    ids = library.encode("a 東 b").ids
    fields = json.loads(run("decode", "sentencepiece-bpe", str(ids), "--trace", "--json").stdout)
    assert fields["text"] == "a 東 b" and fields["steps"][-1]["component"] == "Strip"
    assert [entry["emitted"] for entry in fields["stream"]] == [stream.step(library, id) or "" for id in ids]
    assert [0xE6, 0x9D] in [entry["held"] for entry in fields["stream"]]


def test_the_table_marks_ids_and_an_unknown_id_gets_a_note():
    ids = [*reference("sentencepiece-bpe").encode("a b").ids, 999_999]
    result = run("decode", "sentencepiece-bpe", str(ids), "--trace")
    assert "[1] Alone, it loses its space. The Strip decoder" in result.stdout
    assert "[2] No token has this id" in result.stdout and "Skipped id 999999" in result.stderr


def test_a_trace_says_why_the_round_trip_fails():
    assert (
        "C → c at 2\n      The BertNormalizer normalizer changes it"
        in run("trace", "wordpiece", "a Cat").stdout
    )
    (change,) = json.loads(run("trace", "wordpiece", "a Cat", "--json").stdout)["round_trip"]
    assert (change["span"], change["path"], change["settings"]) == ([2, 3], "normalizer", ["lowercase"])


def test_a_decoded_text_is_diagnosed_from_ids_or_from_a_text():
    ids = str(reference("sentencepiece-bpe").encode("a b").ids)
    for given in (["--ids", ids], ["a b"], ["a b", "--ids", ids]):
        result = run("diagnose", "sentencepiece-bpe", *given, "--decoded", "ab", "--json")
        assert (result.exit_code, json.loads(result.stdout)["explanations"][0]["causes"]) == (
            1,
            ["token-by-token"],
        )
    assert run("diagnose", "sentencepiece-bpe", "--ids", "-", "--decoded", "a b", input=ids).exit_code == 0


def test_ids_that_differ_are_reported_although_their_text_matches():
    ids = str(reference("sentencepiece-bpe").encode("a b", add_special_tokens=False).ids)
    result = run("diagnose", "sentencepiece-bpe", "a b", "--ids", ids, "--decoded", "a b")
    assert (
        result.exit_code == 1 and "special-tokens-omitted" in result.stdout and "texts match" in result.stdout
    )
