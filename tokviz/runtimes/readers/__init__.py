"""One reader for each runtime. A reader turns a model's files into the JSON of a pipeline."""
