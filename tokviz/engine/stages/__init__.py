"""The components of each pipeline stage, one module for each stage."""
