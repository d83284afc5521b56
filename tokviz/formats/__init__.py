"""Bytes to typed values: sources, tokenizer files, golden files and corpora."""
