"""The programs that read a model's files: how each reads them, and how to run the real one."""
