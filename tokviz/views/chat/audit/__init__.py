"""The rows of a chat dataset, by finding."""
