"""Runs chat templates, which are a stranger's code, in Jinja's sandbox in a child process.

`pool` is the parent's side. The other modules run only in the child.
"""
