"""Parses JSON files, edits the parsed values by path, and validates them against a schema."""
