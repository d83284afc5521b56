"""The tree of merges that builds a BPE token."""

from tokviz.engine.explain.bpe import MergeRun
from tokviz.engine.tokenizer import Tokenizer
from tokviz.views.elements.token_chip import Record, token_record


def merge_tree(tokenizer: Tokenizer, run: MergeRun) -> Record:
    """Return the payload of `merge_tree.js`: token records for the `leaves`, then one for each merge.

    The record of a merge has its `rank` and the indices of its two `children`.
    """
    nodes = [_symbol(tokenizer, run, id_) for id_ in run.ids]
    node_at = dict(enumerate(range(len(nodes))))
    for merge in run.merges:
        children = [node_at[merge.place], node_at.pop(merge.joint)]
        node_at[merge.place] = len(nodes)
        nodes.append({**_symbol(tokenizer, run, merge.id), "rank": merge.rank, "children": children})
    return {"nodes": nodes, "leaves": len(run.ids)}


def _symbol(tokenizer: Tokenizer, run: MergeRun, id_: int) -> Record:
    record = token_record(tokenizer, id_, run.model.table.vocabulary.tokens[id_])
    # SentencePiece and llama.cpp also merge symbols that are not in the vocabulary.
    return record if id_ in run.model.vocabulary.tokens else {**record, "id": None}
