"""The tokens that have a role in a chat: BOS, padding, and those at which generation stops."""

from tokviz.engine.tokenizer import Tokenizer


def role_id(tokenizer: Tokenizer, role: str) -> int | None:
    """Return the id of a role's token, such as "pad_token", or None if the model's files name none."""
    token = tokenizer.info.roles.get(role)
    return None if token is None else tokenizer.token_to_id(token)


def stop_ids(tokenizer: Tokenizer) -> tuple[int, ...]:
    """Return the ids at which generation stops. Without a model config, that is the EOS token."""
    eos = role_id(tokenizer, "eos_token")
    return tokenizer.info.stop_ids or (() if eos is None else (eos,))


def stop_tokens(tokenizer: Tokenizer) -> tuple[str, ...]:
    """Return the texts of the stop tokens and of the EOS token."""
    tokens = [*map(tokenizer.id_to_token, tokenizer.info.stop_ids), tokenizer.info.roles.get("eos_token")]
    return tuple(dict.fromkeys(filter(None, tokens)))
