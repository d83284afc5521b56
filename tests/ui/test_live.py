"""The live route's answers and guards. tests/browser/test_live.py types into the real pages."""

import json
import threading
import time

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from tokviz import limits
from tokviz.engine.patterns.search import TimedSearch
from tokviz.errors import TokvizError
from tokviz.ui.live.channel import FOLDER, Channel, Redraw
from tokviz.ui.live.routes import ROUTES
from tokviz.ui.session.draft import Draft, Drafts
from tokviz.ui.session.visit import Visit
from tokviz.views.core.view import View

ORIGIN = "http://localhost:8501"


def echo(texts):
    if "fail" in texts["text"]:
        raise TokvizError("This text fails.")
    return View("echo", texts)


class Session:
    def __init__(self, text="a cat"):
        self.visit, self.draft = Visit(), Draft(text)
        self.channel = Channel(self.visit, Drafts(text=self.draft, other=Draft("private")), ORIGIN)
        self.channel.offer(Redraw(("text",), echo))

    def edit(self, middle="s", **changes):
        edit = {"session": self.draft.session, "revision": 0, "seq": 0, "head": 5, "tail": 0}
        return edit | {"middle": middle} | changes


@pytest.fixture
def connect():
    with TestClient(Starlette(routes=ROUTES)) as client:

        def socket(secret, origin=ORIGIN, base=""):
            headers = {"origin": origin} if origin else {}
            return client.websocket_connect(f"{base}/{FOLDER}/{secret}", headers=headers)

        yield socket


def ask(socket, **edits):
    socket.send_text(json.dumps(edits))
    return json.loads(socket.receive_text() or "null")


def closing_code(action):
    with pytest.raises(WebSocketDisconnect) as closed:
        action()
    return closed.value.code


@pytest.mark.parametrize("base", ["", "/tools/tokviz"])
def test_an_edit_is_answered_and_not_stored(connect, base):
    session = Session()
    with connect(session.channel.secret, base=base) as socket:
        assert ask(socket, text=session.edit("s")) == {"text": "a cats"}
        assert ask(socket, text=session.edit("!")) == {"text": "a cat!"}
    assert (session.draft.text, session.draft.seq) == ("a cat", 0)


def test_a_costly_pattern_is_left_to_the_page(connect):
    def search(texts):
        return View("starts", {"at": TimedSearch("(a|aa|a)+$|b").spans(texts["text"])[0].tolist()})

    (session := Session()).channel.offer(Redraw(("text",), search))
    with connect(session.channel.secret) as socket:
        assert ask(socket, text=session.edit("a" * 1000 + "!")) is None


def test_one_visitors_slow_edit_does_not_hold_up_another(connect):
    slow, quick, started, may_end = Session(), Session(), threading.Event(), threading.Event()

    def wait_for_the_other(texts):
        started.set()
        return View("echo", {"released": may_end.wait(60)})

    slow.channel.offer(Redraw(("text",), wait_for_the_other))
    with connect(slow.channel.secret) as first, connect(quick.channel.secret) as second:
        first.send_text(json.dumps({"text": slow.edit()}))
        started.wait(60)
        assert ask(second, text=quick.edit()) == {"text": "a cats"}
        may_end.set()
        assert first.receive_json() == {"released": True}


def test_an_edit_may_split_a_surrogate_pair(connect):
    session = Session("a🤗b")
    with connect(session.channel.secret) as socket:
        assert ask(socket, text=session.edit("\udd14", head=2, tail=1)) == {"text": "a🤔b"}


@pytest.mark.parametrize("origin", [None, "null", "http://localhost:8502", "https://localhost:8501"])
def test_another_origin_is_refused(connect, origin):
    session = Session()
    assert closing_code(connect(session.channel.secret, origin).__enter__) == 1008


def test_an_unknown_secret_and_an_ended_session_are_refused(connect):
    assert closing_code(connect("guess").__enter__) == 1008
    session = Session()
    edit, secret = session.edit(), session.channel.secret
    with connect(secret) as socket:
        del session
        assert closing_code(lambda: ask(socket, text=edit)) == 1008
    assert closing_code(connect(secret).__enter__) == 1008


def test_a_socket_reaches_only_the_live_editors_of_its_own_session(connect):
    mine, theirs = Session("mine!"), Session("their")
    with connect(mine.channel.secret) as socket:
        assert ask(socket, text=theirs.edit()) is None
        assert ask(socket, text=mine.edit(), other=mine.edit()) is None
        assert ask(socket, text=mine.edit()) == {"text": "mine!s"}


def test_a_session_has_one_socket(connect):
    session = Session()
    with connect(session.channel.secret) as first, connect(session.channel.secret) as second:
        assert closing_code(lambda: ask(first, text=session.edit())) == 1008
        assert ask(second, text=session.edit()) == {"text": "a cats"}


@pytest.mark.parametrize(
    "change",
    [
        lambda session: session.draft.replace("from Python"),
        lambda session: session.draft.take(session.edit(" sat", seq=1)),
        lambda session: session.visit.results.clear(),
    ],
    ids=["replaced text", "overtaken edit", "dropped results"],
)
def test_an_edit_that_no_longer_applies_is_left_to_the_page(connect, change):
    session = Session()
    with connect(session.channel.secret) as socket:
        change(session)
        assert ask(socket, text=session.edit()) is None


def test_a_text_that_fails_or_is_too_long_is_left_to_the_page(connect):
    session = Session("a" * limits.MAX_APP_TEXT_CHARS)
    with connect(session.channel.secret) as socket:
        assert ask(socket, text=session.edit("fail")) is None
        assert ask(socket, text=session.edit("b", head=limits.MAX_APP_TEXT_CHARS)) is None
        assert ask(socket, text=session.edit("b")) == {"text": "aaaaab"}


def test_a_message_over_the_limit_closes_the_socket(connect):
    session = Session()
    with connect(session.channel.secret) as socket:
        assert (
            closing_code(lambda: ask(socket, text=session.edit("a" * limits.MAX_LIVE_MESSAGE_CHARS))) == 1009
        )


@pytest.mark.parametrize(
    "message",
    [
        "",
        "[]",
        "[" * 10_000,
        '{"text": 1}',
        '{"text": {"seq": 0, "head": -1, "tail": 0, "middle": ""}}',
        b"{}",
    ],
    ids=["empty", "list", "deep", "no edit", "negative", "binary"],
)
def test_a_malformed_message_closes_the_socket(connect, message):
    session = Session()
    with connect(session.channel.secret) as socket:
        (socket.send_bytes if isinstance(message, bytes) else socket.send_text)(message)
        assert closing_code(socket.receive_text) == 1007


def test_answers_come_in_order_and_no_faster_than_the_limit(connect):
    session, count, start = Session(), 13, time.monotonic()
    with connect(session.channel.secret) as socket:
        for number in range(count):
            socket.send_text(json.dumps({"text": session.edit(str(number))}))
        assert [socket.receive_json()["text"] for _ in range(count)] == [f"a cat{n}" for n in range(count)]
    assert time.monotonic() - start >= (count - 1) / limits.MAX_LIVE_MESSAGES_PER_SECOND
