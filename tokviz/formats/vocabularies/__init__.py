"""Parses the vocabulary files of other runtimes: GGUF, tiktoken, SentencePiece and tekken."""
