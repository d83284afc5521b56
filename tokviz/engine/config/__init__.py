"""Turns the JSON objects of a tokenizer.json into components, and defines the stages and `Dialect`."""
