"""Keeps each visitor's workspace in that visitor's browser, so that a reload loses nothing.

The server stores nothing on disk. `keeper.js` fetches a snapshot of the workspace after each run and writes
it to IndexedDB. When a new connection starts, the script sends the snapshot back before the page is drawn.
After a reload it first asks the previous session, which can have a change that was not saved yet.
"""
