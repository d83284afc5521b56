"""The split patterns that well-known models publish, built from the parts that they share."""

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#: One space or sign may start a word.
LEAD = r"[^\r\n\p{L}\p{N}]?"
SIGNS = r" ?[^\s\p{L}\p{N}]+"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
DIGIT, THREE_DIGITS = r"\p{N}", r"\p{N}{1,3}"
#: The characters that may be upper case, and those that may be lower case.
UNICODE_CASES = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

DEEPSEEK_3_CJK = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
DEEPSEEK_3 = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    rf"| ?[\p{{P}}\p{{S}}]+[\r\n]*|{SPACES}"
)


def by_letters(contraction: str, digits: str) -> str:
    """Return a pattern like Llama 3's, which keeps a run of letters in one word."""
    return rf"{contraction}|{LEAD}\p{{L}}+|{digits}|{SIGNS}[\r\n]*|{SPACES}"


def by_case(upper: str, lower: str, ending: str, digits: str) -> str:
    """Return a pattern like GPT-4o's, which starts a new word at a capital letter."""
    words = f"{LEAD}{upper}*{lower}+{ending}|{LEAD}{upper}+{lower}*{ending}"
    return rf"{words}|{digits}|{SIGNS}[\r\n/]*|{SPACES}"
