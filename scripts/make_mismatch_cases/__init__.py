"""Makes tests/data/mismatch/programs.jsonl by running real programs on hard texts."""
