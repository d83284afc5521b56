"""The page that lists the sample tokenizers."""

from scripts.write_docs.markdown import document, table
from tokviz.formats.sources.samples import samples

_INTRODUCTION = """\
These tokenizers come with tokviz and need no network. Use a name as a [source](../guide/loading.md), as in
`tokviz encode unigram "Hello"`. [sample_configs/README.md](../../sample_configs/README.md) gives their
origins."""


def page() -> str:
    rows = [(f"`{sample.name}`", sample.description) for sample in samples()]
    return document("Samples", "the list of samples", [_INTRODUCTION, table(["name", "description"], rows)])
