"""JSON as people save it, paths into it, and validation against a schema."""
