"""The views of decoding: a decode trace, and the diagnosis of a decoded text."""
