"""The checks of a rendered conversation. To add one, write a function and list it in `RULES`."""

from tokviz.analysis.chat.findings import content, prompt, training
from tokviz.analysis.chat.findings.rule import Rule
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.check.findings import Findings, in_order

RULES: tuple[Rule, ...] = (
    prompt.double_bos,
    training.empty_mask,
    training.eos_not_trained,
    training.end_not_a_stop_token,
    training.generation_block_misplaced,
    training.token_straddles_mask,
    prompt.prompt_not_prefix,
    prompt.history_rewritten,
    content.marker_not_a_token,
    content.special_token_unset,
    content.special_token_in_content,
    content.message_dropped,
    content.tool_dropped,
    content.text_dropped,
    content.value_written_as_code,
    content.variable_unused,
)


def find_problems(chat: Chat) -> Findings:
    return in_order([finding for rule in RULES for finding in rule(chat)])
