"""Finds and reads a source: a file, a folder, a bundled sample, a Hub id or bytes."""
