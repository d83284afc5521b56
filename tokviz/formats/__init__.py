"""Read what users give into typed values: tokenizer files, golden files, corpora, ids and share links."""
