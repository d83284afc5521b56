"""Analyses of tokenizers. Each returns plain records, which `tokviz.views` draws."""
