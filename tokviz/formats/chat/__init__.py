"""Reads conversations: OpenAI's messages, ShareGPT's turns, and prompts with completions."""
