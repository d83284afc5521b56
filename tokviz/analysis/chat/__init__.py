"""From messages to ids and labels, with the origin of every token and a list of what is wrong."""

from tokviz.analysis.chat.result import Chat
from tokviz.analysis.chat.run import chat

__all__ = ["Chat", "chat"]
