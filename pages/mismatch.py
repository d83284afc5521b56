"""Mismatch: why ids from elsewhere differ from this tokenizer's."""

from tokviz.ui import diagnosis, golden, opinion
from tokviz.ui.options import encode_options
from tokviz.ui.sections import sections

encode_options()

# Only the open section runs. `diagnosis.open_case` opens the first with a text, its ids and options.
sections(
    "mismatch",
    {
        diagnosis.SECTION: diagnosis.diagnose_ids,
        "Golden files": golden.golden_files,
        "Second opinion": opinion.ask_the_libraries,
    },
)
