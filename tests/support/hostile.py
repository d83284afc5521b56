"""Text that would act if it were taken for markup, a terminal command or a formula, and files full of it."""

import csv
import io
import json

import tokenizers

#: Any address that a payload asks for, and any element that it makes, has this in it.
BAIT = "bait"
HTML = "<img/src=bait.png/onerror=alert(1)><i/class=bait>"
SCRIPT = "</script><script>alert(2)</script>"
MARKDOWN = "![x](bait.gif)[y](bait.html)`![z](bait.jpg)"
PLOTLY = '<a href="bait.htm">z</a>'
QUOTES = "\"'><b/class=bait>"
ESCAPES = "\x1b]0;bait\x07\x1b[2J\x9b2J\u202e"
RICH = "[link=bait][/nothing]"
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)"]

WORDS = [*FORMULAS, HTML, MARKDOWN, SCRIPT, QUOTES, ESCAPES, RICH]
TEXT = " ".join([*WORDS, PLOTLY])
#: This name is too short to be truncated, and has no character that a file system refuses.
NAME = '=1+1 <img src=bait.png> ![x](bait.gif) `"\x1b[2J'


def tokenizer(*, other=False):
    """Return a BPE with each payload as a token. The `other` one splits them and has other settings."""
    letters = sorted(set(TEXT + TEXT.lower()) - {" "})
    unknown, start, added = f"{MARKDOWN}?", f"{HTML}{ESCAPES}", f"{ESCAPES}{MARKDOWN}{PLOTLY}"
    words = [FORMULAS[0], f"={HTML}"] if other else WORDS
    merges = list(dict.fromkeys((word[:i], word[i]) for word in words for i in range(1, len(word))))
    tokens = dict.fromkeys([unknown, start, *letters, *map("".join, merges)])
    vocab = {token: id for id, token in enumerate(tokens)}
    made = tokenizers.Tokenizer(
        tokenizers.models.BPE(vocab, merges, unk_token=unknown, ignore_merges=not other)
    )
    made.normalizer = tokenizers.normalizers.Replace(f"{MARKDOWN}!", ESCAPES if other else HTML)
    made.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    made.add_special_tokens([unknown, start, added])
    made.post_processor = tokenizers.processors.TemplateProcessing("S $A", "S $A $B", [("S", 1)])
    config = json.loads(made.to_str())
    config["post_processor"]["special_tokens"]["S"]["tokens"] = [start]
    return json.dumps(config).encode()


def invalid_tokenizer(*, loads):
    """Return an invalid tokenizer whose messages and findings have to quote the payloads."""
    config = json.loads(tokenizer())
    config["model"][f"{MARKDOWN}{ESCAPES}"] = HTML
    config["added_tokens"][0]["id"] = 77
    config["post_processor"]["special_tokens"]["S"]["ids"] = [5]
    if not loads:
        config["decoder"] = {"type": f"{ESCAPES}{MARKDOWN}"}
        config["model"]["merges"].append([HTML, ESCAPES])
    return json.dumps(config).encode()


def ids(text):
    return tokenizers.Tokenizer.from_buffer(tokenizer()).encode(text).ids


def golden():
    """Return a golden file of two models named by payloads, with matching, explained and wrong cases."""
    cases = [{"text": word, "ids": ids(word)} for word in WORDS]
    cases.append({"text": TEXT, "ids": ids(TEXT.lower())})
    cases += [{"text": word, "ids": ids(word), "tokens": [ESCAPES, HTML], "decoded": TEXT} for word in WORDS]
    return json.dumps({NAME: cases, MARKDOWN: cases}).encode()


def corpus():
    return "".join(json.dumps({NAME: text}) + "\n" for text in [*WORDS, TEXT]).encode()


def assert_harmless_csv(data):
    text = data.decode("utf-8-sig")
    assert not set(text) & set("\x1b\x07\x9b")
    for row in csv.reader(io.StringIO(text, newline="")):
        for cell in row:
            is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
            assert is_number or not cell.lstrip().startswith(("=", "+", "-", "@")), row
