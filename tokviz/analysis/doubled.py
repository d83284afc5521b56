"""Notices a special token that both the text and the template supply, such as a second BOS."""

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.errors import quote


def doubled_notice(encoding: Encoding) -> str | None:
    """A sentence for the user if a template's token stands next to the same token from the text."""
    columns = encoding.columns
    inserted, written = (columns.special == 1) & (columns.attention == 1), columns.source >= 0
    neighbours = (inserted[:-1] & written[1:]) | (written[:-1] & inserted[1:])
    places = np.flatnonzero(neighbours & (columns.id[:-1] == columns.id[1:]))
    tokens = [quote(token) for token in dict.fromkeys(columns.token[places + written[places]].tolist())]
    if not tokens:
        return None
    verb, it = ("is", "it") if len(tokens) == 1 else ("are", "them")
    return (
        f"{' and '.join(tokens)} {verb} doubled: the text has {it} already, and the post-processor adds {it} "
        f"again. Leave {it} out of the text, or switch special tokens off (add_special_tokens=False)."
    )
