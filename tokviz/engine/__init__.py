"""An interpreter of tokenizer.json that records its steps."""
