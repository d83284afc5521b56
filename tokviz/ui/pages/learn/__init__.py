"""The Learn page's lessons. Each is a few sentences, an editor and a live view."""
