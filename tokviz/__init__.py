"""A debugger for tokenizers."""
