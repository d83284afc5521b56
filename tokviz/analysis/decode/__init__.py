"""Analyses of decoding: why a round trip changes a text, and why another program decodes ids differently."""
