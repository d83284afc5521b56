"""Helpers that make share links without the product's code."""

import base64
import json
import random
import zlib


def code_of(content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return "1." + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def noise(size):
    return random.Random(0).randbytes(size // 2).hex()
