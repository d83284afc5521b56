"""Each span names the template line or the input that gave it, whatever the template does with the text."""

import pytest

import tokviz
from tests.support.chat import PLAIN, TOOLS, chatml, chatml_tokenizer, message

TOKENIZER = chatml_tokenizer()


def render(template, messages=PLAIN[:2], **options):
    chat = tokviz.chat(TOKENIZER, messages, template=template, **options)
    assert chat.origins_exact
    return chat


def listed(chat, *names):
    return [(chat.text[s.start : s.end], *(getattr(s, name) for name in names)) for s in chat.spans]


@pytest.mark.parametrize(
    ("expression", "spans"),
    [
        ("c | trim", [("ab,ab", 1)]),
        ("c.split(',')[1]", [("ab ", 4)]),
        ("c.rsplit(',', 1) | last | trim", [("ab", 4)]),
        ("c[2:5]", [("b,a", 2)]),
        ("c.strip().removeprefix('ab,')", [("ab", 4)]),
        ("'ab' ~ c | trim + 'ab'", [("ab", None), ("ab,ab", 1), ("ab", None)]),
        ("c | replace(',', 'ab')", [(" ab", 0), ("ab", None), ("ab ", 4)]),
        ("c.split(',') | map('trim') | join('-')", [("ab", 1), ("-", None), ("ab", 4)]),
        ("'<{}>'.format(c)", [("<", None), (" ab,ab ", 0), (">", None)]),
        ("'<%s>' % c", [("<", None), (" ab,ab ", 0), (">", None)]),
        ("c | tojson", [('"', None), (" ab,ab ", 0), ('"', None)]),
        ("c | safe + '<'", [(" ab,ab ", 0), ("&lt;", None)]),
    ],
)
def test_a_span_knows_its_place_in_the_content(expression, spans):
    chat = render(f"{{% set c = messages[0].content %}}{{{{ {expression} }}}}", [message("user", " ab,ab ")])
    assert listed(chat, "offset") == spans


def test_a_literal_keeps_its_own_line_through_macros_and_variables():
    template = "{% set end = 'a\\nb\nc' %}\n{% macro wrap(x) %}[{{ x }}]\n{% endmacro %}\n"
    template += "{{ wrap(messages[0].role) + end }}{{ eos_token }}"
    assert listed(render(template), "line", "path") == [
        ("[", 3, ""),
        ("user", 3, "messages[0].role"),
        ("]\n", 3, ""),
        ("a\nb\n", 1, ""),
        ("c", 2, ""),
        ("<|im_end|>", 5, "eos_token"),
    ]


def test_content_that_equals_the_templates_text_is_not_confused_with_it():
    chat = render(chatml(), [message("user", "user"), message("assistant", "user")])
    assert [row for row in listed(chat, "path") if row[0] == "user"] == [
        ("user", "messages[0].role"),
        ("user", "messages[0].content"),
        ("user", "messages[1].content"),
    ]


def test_roles_cover_the_default_system_prompt_and_the_generation_prompt():
    chat = render("chatml", PLAIN[:1], tools=TOOLS, add_generation_prompt=True)
    bands = {}
    for text, role, turn in listed(chat, "role", "turn"):
        bands[role, turn] = bands.get((role, turn), "") + text
    assert list(bands) == [("system", None), ("user", 0), ("assistant", None)]
    assert bands["user", 0] == "<|im_start|>user\nWhat is 2 + 2?<|im_end|>\n"
    assert ("get_weather", "tools[0].function.name") in listed(chat, "path")
    assert [text for text, injected in listed(chat, "injected") if injected] == [
        "You are a helpful assistant.",
        "You can call these tools:",
    ]


def test_a_date_is_marked_and_reasoning_keeps_the_users_key():
    chat = render(
        "{{ strftime_now('%Y') }}{{ messages[0].thinking }}", [message("assistant", "a", reasoning="b")]
    )
    assert [row[1:] for row in listed(chat, "kind", "injected", "path")] == [
        ("date", True, ""),
        ("message", False, "messages[0].reasoning"),
    ]


def test_trimmed_and_dropped_text_is_listed():
    chat = render(chatml("message.content.split('|')[-1] | trim"), [message("user", "old| new\n")])
    assert [(loss.kind, loss.text) for loss in chat.losses] == [("dropped", "old| "), ("trimmed", "\n")]


def test_a_template_that_behaves_differently_when_traced_still_gives_the_plain_text():
    template = "{{ 'same' if 'a' is sameas 'a' }}{{ messages[0].content }}"
    chat = tokviz.chat(TOKENIZER, PLAIN[:2], template=template)
    assert (chat.text, chat.origins_exact) == ("sameWhat is 2 + 2?", False)
    assert listed(chat, "path") == [("same", ""), ("What is 2 + 2?", "messages[0].content")]


def test_variables_are_found_with_their_values_and_effects():
    template = chatml(
        before="{% set level = effort | default('low') %}{% set own = 1 %}{{ '!' if level == 'high' }}",
        prompt="{{ '?' if think }}",
    )
    effort, think = tokviz.variable_effects(render(template))
    assert [(e.value, e.like_unset, [c.new for c in e.changes]) for e in effort.effects] == [
        ("low", True, []),
        ("high", False, ["!"]),
    ]
    assert [(e.value, [c.new for c in e.changes]) for e in think.prompt_effects] == [
        (True, ["?"]),
        (False, []),
    ]
