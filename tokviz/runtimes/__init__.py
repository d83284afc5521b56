"""The real libraries, run in a child process."""
