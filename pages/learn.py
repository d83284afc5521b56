"""Learn: short lessons with live views."""

from tokviz.ui.pages.learn import basics, chat, inputs, models, programs, training
from tokviz.ui.shell.sections import sections

# Share links name a lesson by its title.
sections(
    "learn",
    {
        "Why subwords": basics.why_subwords,
        "Bytes and Ġ": basics.byte_level,
        "BPE": models.bpe,
        "Train BPE": training.train_bpe,
        "WordPiece": models.wordpiece,
        "Unigram": models.unigram,
        "Special tokens": inputs.special_tokens,
        "Word labels": inputs.word_labels,
        "What a chat model really reads": chat.chat_models,
        "One model, several programs": programs.several_programs,
    },
)
