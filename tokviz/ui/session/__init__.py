"""What the server keeps for each visitor, and what it shares between visitors."""
