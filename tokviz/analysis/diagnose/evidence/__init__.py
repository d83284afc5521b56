"""Evidence besides the replays: other readings, other vocabularies, a separating text, and positions."""
