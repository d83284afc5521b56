"""Functions that run in the environment with tokenizers 1.0, through `TOKENIZERS_1.call`."""

import tokenizers


def attempt(call):
    """Return the library's answer, or None if the library fails. Its panics are BaseExceptions."""
    try:
        return call()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:
        return None


def saved(source):
    """Return the text of a tokenizer file as the library saves it, in format 2.0."""
    return tokenizers.Tokenizer.from_str(source).to_str()


def run_jobs(jobs):
    """Return the saved file and the encodings for each (file's text, inputs), or None for a refused file."""
    return [attempt(lambda job=job: _run(*job)) for job in jobs]


def _run(source, inputs):
    text = saved(source)
    compiled = tokenizers.Tokenizer.from_str(text).compile()
    return {"saved": text, "results": [attempt(lambda i=given: _encode(compiled, *i)) for given in inputs]}


def _encode(compiled, text, pair, special):
    encoding = compiled.encode(text if pair is None else (text, pair), add_special_tokens=special)
    ids = [int(id) for id in encoding.ids]
    decoded = [attempt(lambda s=skip: compiled.decode(ids, skip_special_tokens=s)) for skip in (True, False)]
    return {"ids": ids, "type_ids": [int(id) for id in encoding.type_ids], "decoded": decoded}
