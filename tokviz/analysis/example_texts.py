"""Short example texts on which tokenizers often disagree. The texts are model-written."""

EXAMPLES = {
    "Long and rare words": "Unbelievably, tokenization mishandles antidisestablishmentarianism.",
    "Many scripts": "Héllo, 東京 🤗 مرحبا",
    "Case and spacing": "hello Hello HELLO  hello\nhello ",
    "Numbers": "In 2024, 1234567 + 89 = 1,234,656, and π ≈ 3.14159.",
    "Code": 'def greet(name):\n    if name:\n\t\treturn f"Hi, {name}!"',
    "Emoji sequences": "👩‍👩‍👧 👍🏽 🇯🇵 ❤️",
    "Accents, composed and not": "caf\u00e9 cafe\u0301 \ud55c \u1112\u1161\u11ab",
    "Look-alike characters": "ﬁne ｆｕｌｌ x² ½ Ⅳ “quotes” İstanbul ß",
    "Invisible characters": "\ufeffzero\u200bwidth no\u00a0break soft\u00adhyphen",
    "Windows line endings": "first line\r\nsecond line\r\n",
    "Right to left": "שלום עולם and مرحبا بالعالم, 123",
    "Indic and Thai": "नमस्ते दुनिया வணக்கம் สวัสดีชาวโลก",
    "Special tokens in the text": "[CLS] a [MASK] <s> b </s> <|endoftext|>",
    "Contractions and links": "I can't, they'll, DON'T: user@example.com/a_b?c=1",
}
