"""Chat: from messages to ids and labels, with every token traced to its message or template line."""

from tokviz.ui.pages.chat.page import chat_page

chat_page()
