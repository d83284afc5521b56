"""Write sample_configs/gguf.gguf: the vocabulary of the `byte-bpe` sample as a GGUF file with no weights.

python scripts/make_gguf_sample.py
"""

import json
from pathlib import Path

import gguf

FOLDER = Path(__file__).resolve().parent.parent / "sample_configs"
CONTROL_TOKENS = ["<|endoftext|>", "<|begin_of_text|>", "<|im_start|>", "<|im_end|>"]
USER_DEFINED_TOKENS = ["<think>", "</think>"]
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def main() -> None:
    model = json.loads((FOLDER / "byte-bpe.json").read_bytes())["model"]
    groups = {
        gguf.TokenType.NORMAL: sorted(model["vocab"], key=model["vocab"].get),
        gguf.TokenType.CONTROL: CONTROL_TOKENS,
        gguf.TokenType.USER_DEFINED: USER_DEFINED_TOKENS,
    }
    tokens = [token for group in groups.values() for token in group]
    writer = gguf.GGUFWriter(FOLDER / "gguf.gguf", "llama")
    writer.add_name("tokviz sample")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([type for type, group in groups.items() for _ in group])
    writer.add_token_merges([" ".join(pair) for pair in model["merges"]])
    writer.add_bos_token_id(tokens.index("<|begin_of_text|>"))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(True)
    writer.add_chat_template(CHAT_TEMPLATE)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


if __name__ == "__main__":
    main()
