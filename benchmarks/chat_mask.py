"""The inferred assistant mask against real `{% generation %}` blocks: `python -m benchmarks.chat_mask`.

Each template of TRL and llama.cpp that has a block renders four conversations twice: as it is, and with its
blocks removed. The tokenizer is the byte-level sample, with the templates' markers as special tokens.
"""

import re
import sys
from collections import Counter

import tokviz
from tests.support.chat import CONVERSATIONS, ROLES, config_for, real_templates, without_blocks
from tokviz.analysis.chat import Chat
from tokviz.formats.sources.model_info import ModelInfo

KINDS = ("plain", "system", "reasoning", "tools")
#: A floor against regressions, for the share of masks that are equal apart from whitespace tokens.
TARGET = 0.75


def agreement(marked: Chat, inferred: Chat) -> list[str]:
    """Return the names of the measures that the inferred mask meets."""
    pairs = enumerate(zip(marked.assistant_mask, inferred.assistant_mask, strict=True))
    different = [token for token, (real, ours) in pairs if real != ours]
    visible = [token for token in different if marked.text[slice(*marked.encoding.offsets[token])].strip()]
    spans = [span for token in visible for span in marked.origins(token)]
    met = {
        "equal": not different,
        "equal apart from whitespace tokens": not visible,
        "equal on all text that the messages gave": all(
            s.kind != "message" or s.field == "role" for s in spans
        ),
    }
    return [name for name, is_met in met.items() if is_met]


def main() -> int:
    templates = [text for text in real_templates().values() if re.search(r"\{%-?\s*generation", text)]
    tokenizer = tokviz.Tokenizer(config_for(templates), info=ModelInfo(ROLES))
    counts: Counter[str] = Counter()
    masks = 0
    for text in templates:
        for kind in KINDS:
            try:
                marked = tokviz.chat(tokenizer, CONVERSATIONS[kind], template=text)
            except tokviz.TokvizError:  # some templates reject tools or a system message
                continue
            masks += 1
            counts.update(
                agreement(marked, tokviz.chat(tokenizer, CONVERSATIONS[kind], template=without_blocks(text)))
            )
    print(f"{len(templates)} templates, {masks} masks")
    for name, count in counts.most_common():
        print(f"{name:<44}{count:5} {count / masks:6.1%}")
    return int(counts["equal apart from whitespace tokens"] < TARGET * masks)


if __name__ == "__main__":
    sys.exit(main())
