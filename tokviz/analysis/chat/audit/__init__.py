"""Audits a dataset of conversations: its tokens, its trained tokens and its findings.

Tracing a conversation takes milliseconds, but most rows differ only in their words. So each *shape* of
conversation is traced once, and every row is rendered plainly to confirm that it follows its shape's layout.
"""
