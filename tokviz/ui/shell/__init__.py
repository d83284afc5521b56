"""The frame around every page: navigation, tabs and error messages."""
