"""The rules, in the order in which they run: a fault that would hide others comes before them."""

from tokviz.analysis.check.rule import Rule
from tokviz.analysis.check.rules import (
    added,
    coverage,
    decoding,
    file,
    length,
    loading,
    options,
    steps,
    templates,
    versions,
    vocabulary,
)

MODULES = (file, loading, options, added, steps, coverage, vocabulary, templates, length, decoding, versions)
RULES: dict[str, Rule] = {
    rule.code: rule for module in MODULES for rule in vars(module).values() if isinstance(rule, Rule)
}
