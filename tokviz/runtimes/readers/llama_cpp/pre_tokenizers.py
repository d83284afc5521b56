"""The pre-tokenizers that llama.cpp build 9222 knows, by their names in `tokenizer.ggml.pre`.

A GGUF file stores only the name. llama.cpp has the patterns, and each name also sets some options.
"""

from dataclasses import dataclass, replace

from tokviz.runtimes.published_patterns import (
    DEEPSEEK_3,
    DEEPSEEK_3_CJK,
    DIGIT,
    LEAD,
    SIGNS,
    SPACES,
    THREE_DIGITS,
    UNICODE_CASES,
    by_case,
    by_letters,
)

#: In a list of patterns, this is llama.cpp's own code for groups of digits.
DIGIT_GROUPS = "digit groups"

_CONTRACTION = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
_LAST_SPACES = r"\s*[\r\n]|\s+(?!\S)|\s+"

_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)"
_WORDS = rf"{_CONTRACTION}|{LEAD}\p{{L}}+"
_LLAMA3 = by_letters(_CONTRACTION, THREE_DIGITS)
_QWEN2 = by_letters(_CONTRACTION, DIGIT)
_QWEN35 = rf"{_CONTRACTION}|{LEAD}[\p{{L}}\p{{M}}]+|{DIGIT}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{SPACES}"
_BAILING = rf"{_WORDS}|{DIGIT}|{SIGNS}[\r\n]*|{_LAST_SPACES}"
_SEED = rf"{_WORDS}|{DIGIT}|{SIGNS}|{SPACES}"
_PHRASE = r"(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+"
_EXAONE_MOE = rf"{_CONTRACTION}|{LEAD}{_PHRASE}|{DIGIT}|{SIGNS}[\r\n/]?|{_LAST_SPACES}"
_SPACE_BLOCKS = "".join(rf"\s{{{2**power}}}(?!\S)|" for power in range(9, 1, -1))
_JAIS2 = rf"{_WORDS}|{THREE_DIGITS}|{SIGNS}[\r\n]*|\s*[\r\n]+|{_SPACE_BLOCKS}\s{{1,2}}(?!\S)|\s{{1}}"
# llama.cpp splits for Kimi K2 with its own code. This pattern gives the same words.
_KIMI = rf"\p{{Han}}+|{LEAD}[\p{{L}}&&[^\p{{Han}}]]+{_CONTRACTION}?|{THREE_DIGITS}|{SIGNS}[\r\n]*|{SPACES}"
_BLOOM = " ?[^(\\s|.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c)]+"
_LINES = r"[^\n]+|[\n]+"

_DEEPSEEK_CJK = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
_DEEPSEEK_SIGNS = "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3000-\u3002]+"
_YOUTU_CJK = (
    "[\uac00-\ud7a3\u3131-\u318e]+|[\uff01\u2026\u201c\u201d\u2018\u2019\u2014\uff1a\uff1b\uff0c\u3001-\u303f"
    f"\ufe30-\ufe4f]+|[\u3105-\u312f]+|{DEEPSEEK_3_CJK}"
)
_CASED_LETTERS = (
    "A-Za-z\xb5\xc0-\xd6\xd8-\xf6\xf8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373\u0376"
    "\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f"
    "\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b"
    "\u1d6b-\u1d77\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59"
    "\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3"
    "\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124"
    "\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b"
    "\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f\ua771-\ua787"
    "\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2"
    "\U000118a0-\U000118df\U0001e900-\U0001e943"
)
_ASIAN_SCRIPTS = (
    "\u4e00-\u9fff\u3400-\u4dbf\u8c48-\ufaff\u3040-\u309f\u30a0-\u30ff\uff65-\uff9f\u2f00-\u2fdf"
    "\u0e40-\u0e7f\u0e80-\u0eff\u1780-\u17ff\u1000-\u109f\uaa60-\uaa7f\ua9e0-\ua9ff\uac00-\ud7af"
    "\u1100-\u11ff"
)
_CHAMELEON = (
    *("<sentinel:[0-9]+>", "(IMGIMG)((A|B|C|D|E|F|G|H|I){1,4})Z", r"([\t\n]|    |  )"),
    *(DIGIT, r"[\p{P}!-/:-@\[-`{-~]", _GPT2),
)
_ASCII_CASES = r"((?=[\p{L}])([^a-z]))", r"((?=[\p{L}])([^A-Z]))"
_TEKKEN = by_case(*_ASCII_CASES, "", DIGIT)
_GPT4O = by_case(*_ASCII_CASES, f"{_CONTRACTION}?", THREE_DIGITS)
_YOUTU = by_case(*UNICODE_CASES, f"{_CONTRACTION}?", DIGIT)
_TINY_AYA = by_case(*UNICODE_CASES, f"{_CONTRACTION}?", THREE_DIGITS)


@dataclass(frozen=True)
class NamedPreTokenizer:
    """The patterns that one name selects, in running order, and the options that the name sets."""

    patterns: tuple[str, ...]
    #: Decoding removes spaces before punctuation.
    clean_spaces: bool = False
    ignore_merges: bool = False
    #: BOS is added unless the file says otherwise.
    add_bos: bool = False
    #: If the file names no BOS, llama.cpp takes the id 11.
    has_default_bos: bool = True
    #: The tokens are written in byte-level characters. Otherwise they have ▁ for a space.
    byte_level: bool = True


def _named(names: str, *patterns: str, cleaning: str = "", **options: bool) -> dict[str, NamedPreTokenizer]:
    """Return {name: pre-tokenizer} for space-separated names that share the same patterns and options.

    The names in `cleaning` also get `clean_spaces`.
    """
    entry = NamedPreTokenizer(patterns, **options)
    cleaned = replace(entry, clean_spaces=True)
    return dict.fromkeys(names.split(), entry) | dict.fromkeys(cleaning.split(), cleaned)


PRE_TOKENIZERS: dict[str, NamedPreTokenizer] = {
    **_named("", r"[\p{P}\$\+<=>\^~\|]+", _GPT2, r"\p{N}+", "[0-9][0-9][0-9]", cleaning="default"),
    **_named("", r"[\p{P}\$\+<=>\^~\|`]+", _GPT2, "[0-9][0-9][0-9]", cleaning="falcon"),
    **_named(
        "trillion granite-docling",
        _GPT2,
        cleaning="gpt-2 phi-2 jina-es jina-de gigachat jina-v2-es jina-v2-de a.x-4.0 mellum modern-bert "
        "jina-v1-en jina-v2-code roberta-bpe exaone4 mpt olmo jais",
    ),
    **_named("command-r smollm", DIGIT, _GPT2, cleaning="starcoder refact codeshell exaone minerva-7b"),
    **_named(
        "",
        _LLAMA3,
        cleaning="llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2 pixtral",
        ignore_merges=True,
        add_bos=True,
    ),
    **_named("", _LLAMA3, cleaning="dbrx smaug-bpe"),
    **_named("", _LLAMA3, cleaning="glm4 chatglm-bpe", has_default_bos=False),
    **_named(
        "qwen2 deepseek-r1-qwen kormo f2llmv2 hunyuan solar-open grok-2", _QWEN2, cleaning="stablelm2 megrez"
    ),
    **_named("qwen35", _QWEN35),
    **_named(
        "deepseek-llm",
        r"[\r\n]",
        rf"\s?[{_CASED_LETTERS}]+",
        _DEEPSEEK_SIGNS,
        r"\s+$",
        _DEEPSEEK_CJK,
        r"\p{N}+",
    ),
    **_named("deepseek-coder", r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_CJK, DIGIT),
    **_named("deepseek-v3 hunyuan-dense joyai-llm", THREE_DIGITS, DEEPSEEK_3_CJK, DEEPSEEK_3),
    **_named("tekken", _TEKKEN, ignore_merges=True, add_bos=True),
    **_named("gpt-4o llama4 kanana2 minimax-m2", _GPT4O),
    **_named("youtu", _YOUTU_CJK, _YOUTU, ignore_merges=True),
    **_named("tiny_aya", DIGIT_GROUPS, _TINY_AYA),
    **_named("afmoe", DIGIT_GROUPS, f"[{_ASIAN_SCRIPTS}]+", DEEPSEEK_3),
    **_named("poro-chat", _BLOOM, cleaning="bloom gpt3-finnish"),
    **_named("viking", _BLOOM, DIGIT),
    **_named("chameleon", *_CHAMELEON, add_bos=True),
    **_named("kimi-k2", _KIMI),
    **_named("superbpe", r"\p{N}+", r"(?=(\d{3})+(?!\d))"),
    **_named("bailingmoe bailingmoe2 llada-moe", _BAILING),
    **_named("seed-coder", _SEED),
    **_named("", _JAIS2, cleaning="jais-2"),
    **_named("", _EXAONE_MOE, cleaning="exaone-moe"),
    **_named("sarvam-moe", _LINES, cleaning="gemma4", byte_level=False),
}
