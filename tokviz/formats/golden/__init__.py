"""Read golden files, which list the ids that texts must get."""
