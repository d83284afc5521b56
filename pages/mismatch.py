"""Mismatch: why ids from elsewhere differ from this tokenizer's."""

from tokviz.ui.pages.mismatch import decoded, diagnose, second_opinion, verify
from tokviz.ui.shell.sections import sections
from tokviz.ui.widgets.options import with_options

# Only the open section runs. `diagnose.open_case` opens the first section with a text, its ids and options.
sections(
    "mismatch",
    {
        diagnose.SECTION: with_options(diagnose.diagnose_ids),
        decoded.SECTION: decoded.decoded_text,
        "Golden files": with_options(verify.golden_files, switches=False),
        "Second opinion": with_options(second_opinion.ask_the_libraries),
    },
)
