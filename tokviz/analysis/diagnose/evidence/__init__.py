"""Collects more evidence for a diagnosis: other runtimes' ids, other vocabularies, offsets and word ids.

It also finds a text on which tied explanations give different ids.
"""
