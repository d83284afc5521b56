"""Mismatch: why ids from elsewhere differ from this tokenizer's."""

from tokviz.ui.pages.mismatch import decoded, diagnose, second_opinion, verify
from tokviz.ui.shell.sections import sections
from tokviz.ui.widgets.options import encode_options

encode_options()

# Only the open section runs. `diagnose.open_case` opens the first section with a text, its ids and options.
sections(
    "mismatch",
    {
        diagnose.SECTION: diagnose.diagnose_ids,
        "Decoded text": decoded.decoded_text,
        "Golden files": verify.golden_files,
        "Second opinion": second_opinion.ask_the_libraries,
    },
)
