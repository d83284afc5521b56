"""The arrays that carry text and tokens through the pipeline, with their source positions."""
