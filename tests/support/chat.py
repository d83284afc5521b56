"""Conversations, real chat templates, and a tokenizer that knows their markers."""

import functools
import json
import re

from tests.support import ROOT, package_file
from tokviz import Tokenizer
from tokviz.formats.sources.model_info import ModelInfo

ROLES = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_weather",
            "description": 'Return the "weather" in a city, in °C.',
            "parameters": {
                "type": "object",
                "properties": {"city": {"type": "string", "description": "The city's name."}},
                "required": ["city"],
            },
        },
    }
]


def message(role, content, **fields):
    return {"role": role, "content": content, **fields}


_CALL = {"name": "get_weather", "arguments": {"city": "Zürich", "days": 3}}
SYSTEM = message("system", "Answer briefly.")
PLAIN = [
    message("user", "What is 2 + 2?"),
    message("assistant", "It is four."),
    message("user", "And 🦜 in 日本語?"),
    message("assistant", "オウム, a parrot"),
]
#: The arguments of `apply_chat_template` for each kind of conversation.
CONVERSATIONS = {
    "plain": {"messages": PLAIN},
    "system": {"messages": [SYSTEM, *PLAIN[:2]]},
    "whitespace": {"messages": [message("user", ' Say "a" <b> & c\n'), message("assistant", "\n a \n")]},
    "prompt": {"messages": [SYSTEM, *PLAIN[:3]], "add_generation_prompt": True},
    "no thinking": {
        "messages": PLAIN[:1],
        "add_generation_prompt": True,
        "variables": {"enable_thinking": False},
    },
    "continued": {"messages": [PLAIN[0], message("assistant", "It is ")], "continue_final_message": True},
    "reasoning": {
        "messages": [
            PLAIN[0],
            message("assistant", "<think>\nAdd them.\n</think>\n\nFour."),
            PLAIN[2],
            message("assistant", "A parrot.", reasoning="Translate it.", tool_calls=None),
        ]
    },
    "tools": {
        "tools": TOOLS,
        "messages": [
            SYSTEM,
            message("user", "Is it warm?"),
            message("assistant", "", tool_calls=[{"id": "call12345", "type": "function", "function": _CALL}]),
            message("tool", '{"degrees": 21}', name="get_weather", tool_call_id="call12345"),
            message("assistant", "Yes, it is mild."),
        ],
    },
    "parts": {
        "messages": [
            message("user", [{"type": "text", "text": "Look. "}, {"type": "image"}]),
            message("assistant", [{"type": "text", "text": "A cat."}]),
        ]
    },
}


@functools.cache
def _sample():
    return json.loads((ROOT / "sample_configs" / "byte-bpe.json").read_text(encoding="utf-8"))


def chat_config(special_tokens, *, adds=None):
    """Return the byte-level sample with more special tokens. Its post-processor prepends the token `adds`."""
    config = _sample()
    known = {token["content"] for token in config["added_tokens"]} | config["model"]["vocab"].keys()
    new = [token for token in dict.fromkeys(special_tokens) if token not in known]
    ids = {token: id for id, token in enumerate(new, len(known))}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    added = [*config["added_tokens"], *({"id": id, "content": token, **flags} for token, id in ids.items())]
    if not adds:
        return config | {"added_tokens": added}
    first, text = {"SpecialToken": {"id": adds, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}
    post_processor = {
        "type": "TemplateProcessing",
        "single": [first, text],
        "pair": [first, text, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {adds: {"id": adds, "ids": [ids[adds]], "tokens": [adds]}},
    }
    return config | {"added_tokens": added, "post_processor": post_processor}


def chatml_tokenizer(*, adds=None, stops=None, templates=None, **roles):
    """Return a tokenizer that has ChatML's tokens, and whose turns end with its EOS token."""
    tokens = [
        *ROLES.values(),
        "<|im_start|>",
        "<|im_end|>",
        "<think>",
        "</think>",
        "<tool_call>",
        "</tool_call>",
    ]
    config = chat_config(tokens, adds=adds)
    stop_ids = tuple(token["id"] for token in config["added_tokens"] if token["content"] in (stops or ()))
    info = ModelInfo(ROLES | {"eos_token": "<|im_end|>"} | roles, templates or {}, stop_ids)
    return Tokenizer(config, "chatml", info=info)


def real_templates():
    """Return the text of each template of TRL and llama.cpp, by name."""
    folders = {"trl": "wheels/trl/chat_templates", "llama.cpp": "llama.cpp-models/templates"}
    return {
        f"{package}/{path.stem}": path.read_text(encoding="utf-8")
        for package, folder in folders.items()
        for path in sorted(package_file(folder).glob("*.jinja"))
    }


def config_for(templates):
    """Return a tokenizer.json in which every marker of these templates is a special token."""
    pattern = r"<[|｜][^<>\s'\"]+>|</?[a-zA-Z][\w:]+\|?>|\[/?[A-Z_]{3,}\]"
    markers = sorted({marker for text in templates for marker in re.findall(pattern, text)})
    return chat_config([*ROLES.values(), *markers])


def without_blocks(template):
    """Return a template that writes the same text, but has no `{% generation %}` block."""
    opened = re.sub(r"(\{%[-+]?)\s*generation\s*", r"\1 if true ", template)
    return re.sub(r"(\{%[-+]?)\s*endgeneration\s*", r"\1 endif ", opened)


def chatml(content="message.content", *, before="", end="<|im_end|>", prompt="<|im_start|>assistant\n"):
    """Return a ChatML template without a generation block. `content` is a Jinja expression."""
    turn = f"<|im_start|>{{{{ message.role }}}}\n{{{{ {content} }}}}{end}\n"
    loop = f"{{% for message in messages %}}{turn}{{% endfor %}}"
    return f"{before}{loop}{{% if add_generation_prompt %}}{prompt}{{% endif %}}"
