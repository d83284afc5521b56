"""Read a source (a file, folder, sample, Hub id or bytes) into a `Bundle`, and a bundle into JSON.

`resolve.py` finds the files of a source. `readers.py` is the table of file formats.
"""
