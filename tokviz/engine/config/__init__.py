"""What a tokenizer.json says: how its JSON objects become components."""
