"""Two chats, or two rows of labels, side by side."""
