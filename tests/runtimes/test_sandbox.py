"""A template that is broken or does too much gets a clear refusal, and the next one still runs."""

import contextlib
import threading

import pytest

import tokviz
from tests.support.chat import PLAIN, chatml_tokenizer
from tokviz import limits
from tokviz.runtimes import child
from tokviz.runtimes.sandbox.pool import TemplateError

TOKENIZER = chatml_tokenizer()
ENDLESS = "\n{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def render(template):
    return tokviz.chat(TOKENIZER, PLAIN, template=template).text


@pytest.mark.parametrize(
    ("template", "kind", "line"),
    [
        ("a\n{% if %}", "syntax", 2),
        ("a\n\n{{ raise_exception('Roles must alternate') }}", "raised", 3),
        ("{% macro m() %}\n{{ messages[0].x.y }}{% endmacro %}\n{{ m() }}", "failed", 2),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "failed", 1),
        ("{% include 'other' %}", "failed", 1),
        ("{{ ''.__class__.__mro__ }}", "unsafe", 1),
        ("{{ messages.__class__ }}", "unsafe", None),
        ("{{ messages.append(1) }}", "unsafe", 1),
        ("{% set n = namespace(__html__=1) %}", "unsafe", 1),
        ("{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "output", None),
        ("{{ 'x' * 10**8 }}", "output", None),
        ("{{ messages[0].role * 10**10 }}", "memory", 1),
        pytest.param(ENDLESS, "time", 2, marks=pytest.mark.slow),
        pytest.param("{{ 9 ** (9 ** 9) }}", "time", 1, marks=pytest.mark.slow),
    ],
)
def test_a_bad_template_is_refused_with_its_line(template, kind, line):
    with pytest.raises(TemplateError) as raised:
        render(template)
    assert (raised.value.kind, raised.value.line) == (kind, line)
    assert render("{{ 1 + 1 }}") == "2"


@pytest.mark.slow
def test_an_endless_template_does_not_delay_another():
    def stuck():
        with contextlib.suppress(TemplateError):
            render(ENDLESS)

    assert render("{{ 3 }}") == "3"
    thread = threading.Thread(target=stuck)
    thread.start()
    assert render("{{ 3 }}") == "3"
    assert thread.is_alive()
    thread.join()


def test_a_sandbox_needs_no_slot_of_the_other_children(monkeypatch):
    from tokviz.runtimes.sandbox.pool import _POOL

    _POOL.close()
    monkeypatch.setattr(child, "_SLOTS", threading.Semaphore(0))
    monkeypatch.setattr(limits, "CHILD_QUEUE_SECONDS", 0.1)
    assert render("{{ 4 }}") == "4"
