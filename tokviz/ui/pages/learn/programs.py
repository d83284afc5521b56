"""The lesson on the programs that read one model's files."""

import streamlit as st

from tokviz.ui.pages.compare import parity
from tokviz.ui.pages.learn.layout import credit, lesson_text, prose
from tokviz.ui.session import state
from tokviz.ui.session.readings import runtimes_of
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets.parity import all_readings, show_parity


@guarded_fragment
def several_programs() -> None:
    prose(
        """A model's folder contains several files, and each *program* reads them in its own way. The
        `tokenizers` library reads only `tokenizer.json`. `transformers` also applies `tokenizer_config.json`,
        and may rebuild the pipeline. A model that was trained with one program and is served with another can
        get *other ids for the same text*, and no error says so."""
    )
    entry = state.entry()
    if entry.problem is not None or len(runtimes_of(entry)) < 2:
        entry = state.workspace().sample(parity.EXAMPLE_SAMPLE)
    tokenizer, entries = entry.tokenizer(), all_readings(entry)
    text = lesson_text("programs", "Hello world", tokenizer)
    show_parity(entries, texts=[text], key="learn-programs")
    if st.button("Try many texts at once", icon=":material/arrow_forward:", type="tertiary"):
        state.go_to("compare", tokenizer=entry.name, section=parity.SECTION)
    credit(tokenizer, "model folder or Hub model", text)
