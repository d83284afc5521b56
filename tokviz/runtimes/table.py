"""The table of runtimes. To add a file format, write a module in `readers/` and list its `READER` here."""

from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.runtimes.readers import (
    llama_cpp,
    mistral_common,
    sentencepiece,
    tiktoken,
    tokenizers,
    transformers,
)
from tokviz.runtimes.readers.base import Reader

#: If several runtimes can read a bundle, the first one is the default.
READERS: dict[str, Reader] = {
    reader.runtime: reader
    for reader in (
        tokenizers.READER,
        transformers.READER,
        sentencepiece.READER,
        tiktoken.READER,
        mistral_common.READER,
        llama_cpp.READER,
    )
}


def readable_files(bundle: Bundle) -> dict[str, str]:
    """Return each runtime that can read the bundle, with its starting file. The default is first."""
    found = {runtime: file for runtime, reader in READERS.items() if (file := reader.find_file(bundle))}
    # A single file takes the place of tokenizer.json whatever it is, so its content decides.
    if len(bundle.files) == 1 and list(found.values()).count(TOKENIZER_FILE) > 1:
        del found["tokenizers"]
    return found
