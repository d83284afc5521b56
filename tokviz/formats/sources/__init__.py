"""Reads a source (a file, folder, sample, Hub id or bytes) into a `Bundle` of files.

Start at `resolve.py`. The readers in `tokviz/runtimes/readers/` then turn a bundle into a pipeline's JSON.
"""
