"""The app's slow work, as functions that run in worker processes. `widgets/job.py` starts them for a page.

A job takes entries and plain values, and returns what its page draws. It can call `report` to show progress.
These modules never import Streamlit, and cannot read the visitor's state. Each worker has a cache of its own,
so `Entry.tokenizer` and `Entry.derived` work as they do in the server.
"""
