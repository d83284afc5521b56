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

_MODULES = (file, loading, options, added, steps, coverage, vocabulary, templates, length, decoding, versions)
#: The rules of each module, under the first sentence of its docstring.
AREAS: dict[str, list[Rule]] = {
    str(module.__doc__).partition(".")[0]: [rule for rule in vars(module).values() if isinstance(rule, Rule)]
    for module in _MODULES
}
RULES: dict[str, Rule] = {rule.code: rule for rules in AREAS.values() for rule in rules}
