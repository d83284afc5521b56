"""Questions about tokenizers, answered as plain records."""
