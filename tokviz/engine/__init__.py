"""The engine: an interpreter of tokenizer pipelines that can record each step."""
