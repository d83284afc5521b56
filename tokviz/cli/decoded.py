"""`tokviz diagnose --decoded`, which compares decoded texts instead of ids."""

from typing import NoReturn

import click

from tokviz.analysis.decode.diagnosis import diagnose_decoded
from tokviz.analysis.diagnose import Diagnosis
from tokviz.cli import output
from tokviz.engine.tokenizer import Tokenizer
from tokviz.views.decode.terminal import decoded_diagnosis_text
from tokviz.views.diagnose.terminal import diagnosis_text

option = click.option(
    "--decoded",
    metavar="TEXT",
    help="The text that the other program decoded from --ids, or else from the ids of TEXT.",
)


def report(
    tokenizer: Tokenizer, ids: list[int], decoded: str, of_ids: Diagnosis | None, *, as_json: bool
) -> NoReturn:
    """Print the diagnosis of the decoded text, and exit. `of_ids` is printed first if the ids differ too."""
    diagnosis = diagnose_decoded(tokenizer, ids, decoded)
    differing = of_ids if of_ids and not of_ids.matches else None
    if as_json:
        fields = diagnosis.to_dict()
        main = {name: fields[name] for name in ("matches", "explanations")}
        empty = {"first_difference": None, "clues": None, "complete": True, "separating_text": None}
        output.print_json(
            {**empty, **(differing.to_dict() if differing else main), "opinions": [], "decoding": fields}
        )
    else:
        console = output.console()
        if differing:
            console.print(diagnosis_text(differing, [], width=console.width), end="\n\n", soft_wrap=True)
        console.print(decoded_diagnosis_text(diagnosis), soft_wrap=True)
    raise SystemExit(1 if differing or not diagnosis.matches else 0)
