"""Turns a conversation into ids and labels, finds the origin of every token, and lists the problems."""

from tokviz.analysis.chat.differences import compare_chats
from tokviz.analysis.chat.labels import compare_labels
from tokviz.analysis.chat.response_marker import check_response_marker
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.chat.run import chat
from tokviz.analysis.chat.variables import variable_effects

__all__ = ["Chat", "chat", "check_response_marker", "compare_chats", "compare_labels", "variable_effects"]
