"""The real templates of TRL and llama.cpp, against `apply_chat_template` of transformers 5."""

import json
import lzma
import re
import shutil

import pytest

import tokviz
from tests.support import outside_file
from tests.support.chat import CONVERSATIONS, ROLES, TOOLS, config_for, message, real_templates
from tokviz.analysis.chat.render import Renderer, Request
from tokviz.analysis.chat.run import rendered_chat
from tokviz.analysis.chat.template import compiled
from tokviz.formats.json.paths import value_at
from tokviz.formats.sources.model_info import ModelInfo
from tokviz.formats.sources.samples import app_folder

PARTS = 4


@pytest.fixture(scope="module")
def setting():
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    templates = real_templates()
    config = config_for(templates.values())
    reference = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(json.dumps(config)), **ROLES)
    return templates, tokviz.Tokenizer(config, info=ModelInfo(ROLES)), reference


def expected(reference, template, messages, variables=None, **options):
    """Return the text, ids and mask that transformers gives, or None if it raises an error."""
    options |= {"chat_template": template, **(variables or {})}
    has_mask = not options.get("continue_final_message")
    try:
        encoded = reference.apply_chat_template(messages, return_assistant_tokens_mask=has_mask, **options)
        return (
            reference.apply_chat_template(messages, tokenize=False, **options),
            encoded["input_ids"],
            encoded.get("assistant_masks"),
        )
    except Exception:
        return None


def ours(tokenizer, template, messages, variables=None, **options):
    try:
        request = Request(messages, variables=ROLES | (variables or {}), **options)
        return rendered_chat(tokenizer, Renderer(compiled("real", template)), request)
    except tokviz.TokvizError:
        return None


def check_origins(chat):
    """Check each span against the value or the template line that it names."""
    assert chat.origins_exact
    assert "".join(chat.text[span.start : span.end] for span in chat.spans) == chat.text
    inputs = {**chat.request.variables, "messages": chat.messages, "tools": chat.tools}
    lines = re.split(r"\r\n|\r|\n", chat.template.text)
    for span in chat.spans:
        text = chat.text[span.start : span.end]
        if span.offset is not None:
            assert value_at(inputs, span.keys)[span.offset :].startswith(text), span
        elif span.kind == "template" and "\\u" not in lines[span.line - 1]:
            written = lines[span.line - 1].replace("\\n", " ").lower()
            assert all(word.lower() in written for word in re.findall("[A-Za-z]{4,}", text)), (span, text)


@pytest.mark.outside_data
@pytest.mark.parametrize("part", range(PARTS))
def test_text_ids_and_mask_equal_transformers(setting, part):
    templates, tokenizer, reference = setting
    rendered = 0
    for name, template in list(templates.items())[part::PARTS]:
        for kind, arguments in CONVERSATIONS.items():
            theirs, chat = expected(reference, template, **arguments), ours(tokenizer, template, **arguments)
            assert (chat is None) == (theirs is None), (name, kind)
            if chat:
                text, ids, mask = theirs
                # A template may write the time of day, which moves between the two calls.
                if text != chat.text and re.search("%[MS]", template):
                    assert re.sub(r"\d", "0", text) == re.sub(r"\d", "0", chat.text), (name, kind)
                    continue
                assert (chat.text, chat.ids) == (text, ids), (name, kind)
                if mask is not None:
                    assert mask == ([0] * len(ids) if chat.mask_inferred else chat.assistant_mask), (
                        name,
                        kind,
                    )
                check_origins(chat)
                rendered += 1
    assert rendered > 2000 / PARTS


@pytest.mark.outside_data
@pytest.mark.parametrize(
    "name", ["qwen2_5", "qwen3", "llama3_1", "gemma3", "cohere", "deepseekv3", "mistral"]
)
def test_the_inferred_mask_is_that_of_the_training_template_up_to_whitespace(setting, name):
    templates, tokenizer, _ = setting
    chats = [
        ours(tokenizer, templates[f"trl/{name}{suffix}"], CONVERSATIONS["system"]["messages"])
        for suffix in ("", "_training")
    ]
    inferred, marked = ([chat.text[a:b].strip() for a, b in chat.mask_spans] for chat in chats)
    assert chats[0].mask_inferred and not chats[1].mask_inferred
    assert inferred == marked


@pytest.mark.slow
def test_a_folder_is_read_as_transformers_reads_it(tmp_path):
    from transformers import AutoTokenizer

    folder = shutil.copytree(app_folder() / "sample_configs" / "model-folder", tmp_path / "model")
    config = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    config["truncation"] = {"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    (folder / "tokenizer.json").write_text(json.dumps(config), encoding="utf-8")
    (folder / "additional_chat_templates").mkdir()
    (folder / "additional_chat_templates" / "tool_use.jinja").write_text(
        "{{ tools | tojson }}{{ eos_token }}"
    )
    reference, messages = AutoTokenizer.from_pretrained(folder), CONVERSATIONS["plain"]["messages"]
    chat = tokviz.chat(folder, messages)
    assert chat.tokenizer.runtime == "transformers"
    assert chat.ids == reference.apply_chat_template(messages)["input_ids"]
    with_tools = tokviz.chat(chat.tokenizer, messages, tools=TOOLS)
    assert with_tools.template.name == "tool_use"
    assert with_tools.ids == reference.apply_chat_template(messages, tools=TOOLS)["input_ids"]
    assert tokviz.chat(f"{folder}::tokenizers", messages).tokenizer.runtime == "tokenizers"


@pytest.mark.hub
def test_smollm2_adds_a_system_prompt_and_pads_with_its_eos():
    chat = tokviz.chat(
        "HuggingFaceTB/SmolLM2-135M-Instruct::tokenizers", [message("user", "Hi"), message("assistant", "Yo")]
    )
    first, last = chat.tokens_in(
        chat.text.index("<|im_start|>user"), chat.text.index("<|im_start|>assistant")
    )
    assert chat.ids[first:last] == [1, 4093, 198, 26843, 2, 198]
    assert "SmolLM" in "".join(chat.text[span.start : span.end] for span in chat.spans if span.injected)
    assert [finding.code for finding in chat.findings] == ["eos-not-trained"]


@pytest.mark.outside_data
def test_llama_2_encodes_a_response_marker_differently_after_a_line_break():
    source = outside_file("models/sentencepiece/llama2.model.xz")
    template = "{{ messages[0].content }}\n### Reply:\n{{ messages[1].content }}"
    with lzma.open(source) as file:
        chat = tokviz.chat(
            file.read(), [message("user", "Hi"), message("assistant", "Yo")], template=template
        )
    check = tokviz.check_response_marker(chat, "### Reply:\n")
    assert (check.found, check.ids) == (False, [835, 10088, 368, 29901, 13])
    assert check.suggested_ids == [2277, 29937, 10088, 368, 29901, 13]
