"""Writes the pipeline of a transformers class that has no `tokenizers` backend."""

from tokviz.engine.dialects.transformers.untraced import RealClass
from tokviz.formats.json.schema import Json
from tokviz.runtimes.readers.transformers.ask import Answer

CTC_CLASS = "Wav2Vec2CTCTokenizer"


def ctc_pipeline(answer: Answer) -> Json:
    """Return the steps of Wav2Vec2CTCTokenizer, which looks up each character."""
    delimiter, is_uppercased = answer.options["word_delimiter_token"], bool(answer.options["do_lower_case"])
    mark_spaces = {"type": "Replace", "pattern": {"String": " "}, "content": delimiter}
    characters = {"type": "FixedLength", "length": 1}
    return {
        "version": "1.0",
        # Decoding keeps the word delimiter even if it is a special token.
        "added_tokens": [
            token | {"normalized": False, "special": token["special"] and token["content"] != delimiter}
            for token in answer.added_tokens
        ],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "Uppercase"}, mark_spaces]}
        if is_uppercased
        else mark_spaces,
        "pre_tokenizer": characters,
        "model": {"type": "WordLevel", "vocab": answer.vocab, "unk_token": answer.roles.get("unk_token", "")},
        "post_processor": _post_processor(answer),
        "decoder": {
            "type": "CTCCollapse",
            "pad_token": answer.roles.get("pad_token"),
            "word_delimiter_token": delimiter,
            "replacement": answer.options["replace_word_delimiter_char"] or "",
            "lowercase": is_uppercased,
        },
    }


def untraced_pipeline(answer: Answer, real: RealClass, *, split: bool) -> Json:
    """Return a pipeline that passes the text to the real class."""
    backend = answer.backend
    added = backend["added_tokens"] if backend else answer.added_tokens
    vocab = backend["model"]["vocab"] if backend else answer.vocab or {}
    if isinstance(vocab, list):
        vocab = {token: id for id, (token, _) in enumerate(vocab)}
    model = {
        "type": "Untraced",
        "real_class": real,
        "vocab": vocab | {token["content"]: token["id"] for token in added},
        "unk_token": answer.roles.get("unk_token"),
        "split_special_tokens": split,
    }
    return {
        "version": "1.0",
        "added_tokens": added,
        "model": model,
        "post_processor": backend["post_processor"] if backend else _post_processor(answer),
        "decoder": untraced_decoder(real),
    }


def untraced_decoder(real: RealClass) -> Json:
    return {"type": "UntracedDecoder", "real_class": real}


def _post_processor(answer: Answer) -> Json | None:
    """Return a TemplateProcessing that adds the same special tokens as the class, or None if it adds none."""
    if not answer.templates or answer.templates == [[(-1, 0)], [(-1, 0), (-2, 1)]]:
        return None
    ids = {id for template in answer.templates for id, _ in template if id >= 0}
    names = {id: str(id) for id in ids} | {id: t for t, id in (answer.vocab or {}).items() if id in ids}
    single, pair = (
        [
            {"SpecialToken": {"id": names[id], "type_id": type_id}}
            if id >= 0
            else {"Sequence": {"id": "A" if id == -1 else "B", "type_id": type_id}}
            for id, type_id in template
        ]
        for template in answer.templates
    )
    tokens = {name: {"id": name, "ids": [id], "tokens": [name]} for id, name in names.items()}
    return {"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": tokens}
