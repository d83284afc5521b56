"""The sections of each page. The scripts in `pages/` put them together."""
