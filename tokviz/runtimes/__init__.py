"""Loads a model's files as each program (runtime) reads them, and runs the real programs for comparison."""
