"""Write sample_configs/model-folder/: the files of a small chat model, without weights.

    python scripts/make_model_folder_sample.py

The vocabulary is the start of the `byte-bpe` sample's. The config contradicts tokenizer.json on purpose:
it sets `add_prefix_space`, so transformers and the tokenizers library give different ids.
"""

import json
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "sample_configs"
MERGES = 2_500
SPECIAL_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")

TEMPLATE = """\
{%- if tools %}
    {{- '<|im_start|>system\\nYou can call these tools:\\n' }}
    {%- for tool in tools %}
        {{- tool | tojson + '\\n' }}
    {%- endfor %}
    {{- '<|im_end|>\\n' }}
{%- endif %}
{%- for message in messages %}
    {{- '<|im_start|>' + message.role + '\\n' }}
    {%- if message.role == 'assistant' %}
        {%- generation %}
            {{- message.content or '' }}
            {%- for call in message.tool_calls or [] %}
                {{- call.function | tojson }}
            {%- endfor %}
            {{- '<|im_end|>' }}
        {%- endgeneration %}
    {%- else %}
        {{- message.content + '<|im_end|>' }}
    {%- endif %}
    {{- '\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\\n' }}
{%- endif %}
"""


def tokenizer_file() -> dict:
    file = json.loads((SAMPLES / "byte-bpe.json").read_text(encoding="utf-8"))
    model, size = file["model"], 256 + MERGES
    model["merges"] = model["merges"][:MERGES]
    model["vocab"] = {token: id for token, id in model["vocab"].items() if id < size}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    file["added_tokens"] = [
        {"id": id, "content": token, **flags, "special": True}
        for id, token in enumerate(SPECIAL_TOKENS, size)
    ]
    return file


def main() -> None:
    file = tokenizer_file()
    end_of_text, _, end_of_turn = (token["id"] for token in file["added_tokens"])
    roles = {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>", "bos_token": None, "unk_token": None}
    configs = {
        "tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, **roles},
        # Like many real models, this one rounds its number of embedding rows up to a multiple of 64.
        "config.json": {"model_type": "gpt2", "vocab_size": (end_of_turn // 64 + 1) * 64},
        "generation_config.json": {"eos_token_id": [end_of_turn, end_of_text]},
    }
    texts = {name: json.dumps(config, indent=2) + "\n" for name, config in configs.items()}
    texts["tokenizer.json"] = json.dumps(file, ensure_ascii=False, separators=(",", ":")) + "\n"
    texts["chat_template.jinja"] = TEMPLATE
    (folder := SAMPLES / "model-folder").mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
