"""Formats a diff as JSON."""

from tokviz.analysis.diff import Blame, ConfigDifference, Diff


def diff_fields(diff: Diff) -> dict[str, object]:
    return {
        "config": list(map(_difference, diff.config)),
        "vocabulary": diff.vocabulary.summary(),
        "counterexample": diff.counterexample,
        "search": diff.search.message,
        "blame": _blame(diff.blame) if diff.blame else None,
    }


def _difference(difference: ConfigDifference) -> dict[str, str]:
    return {name: getattr(difference, name) for name in ("stage", "path", "subject", "a", "b")}


def _blame(blame: Blame) -> dict[str, object]:
    fields = {name: getattr(blame, name) for name in ("aspect", "stages", "library_version", "message")}
    return fields | {"setting": _difference(blame.setting) if blame.setting else None}
