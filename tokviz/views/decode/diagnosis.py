"""The view of the diagnosis of a decoded text."""

from rapidfuzz.distance import Indel

from tokviz.analysis.decode.diagnosis import DecodedDiagnosis
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record

_CHARS_BEFORE, _SHOWN_CHARS = 40, 400


def diagnosis_view(diagnosis: DecodedDiagnosis) -> View:
    explanations = [
        {
            "causes": " + ".join(each.causes),
            "changes": [{"differs": change.differs, "there": change.there} for change in each.changes],
        }
        for each in diagnosis.explanations
    ]
    payload = {
        "matches": diagnosis.matches,
        "summary": diagnosis.summary,
        "notices": list(diagnosis.notices),
        "sides": sides(diagnosis),
        "explanations": explanations,
    }
    return View("decode/diagnosis", payload, "Why the decoded texts differ")


def sides(diagnosis: DecodedDiagnosis, *, chars: int = _SHOWN_CHARS) -> list[Record]:
    """Return our text and the other side's near their first difference, with the differing runs marked."""
    start = max((diagnosis.first_difference or 0) - _CHARS_BEFORE, 0)
    texts = diagnosis.text, diagnosis.decoded
    ours, theirs = (text[start : start + chars] for text in texts)
    blocks = Indel.opcodes(ours, theirs).as_list()
    runs = (
        [{"text": ours[a:b], "differs": tag != "equal"} for tag, a, b, _, _ in blocks if a < b],
        [{"text": theirs[a:b], "differs": tag != "equal"} for tag, _, _, a, b in blocks if a < b],
    )
    more = [{"text": "…", "differs": False}]
    return [
        {"label": label, "runs": more * (start > 0) + side + more * (len(text) > start + chars)}
        for label, side, text in zip(("here", "there"), runs, texts, strict=True)
    ]
