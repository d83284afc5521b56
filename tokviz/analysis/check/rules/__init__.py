"""All rules, in running order. A rule runs before the rules whose problems its own problem would hide."""

from tokviz.analysis.check.rule import Rule
from tokviz.analysis.check.rules import (
    added,
    coverage,
    decoding,
    extended,
    file,
    folder,
    length,
    loading,
    options,
    steps,
    templates,
    versions,
    vocabulary,
)

_MODULES = (
    file,
    loading,
    options,
    added,
    steps,
    coverage,
    vocabulary,
    templates,
    length,
    decoding,
    extended,
    versions,
    folder,
)
#: The rules of each module, keyed by the first sentence of the module's docstring.
AREAS: dict[str, list[Rule]] = {
    str(module.__doc__).partition(".")[0]: [rule for rule in vars(module).values() if isinstance(rule, Rule)]
    for module in _MODULES
}
RULES: dict[str, Rule] = {rule.code: rule for rules in AREAS.values() for rule in rules}
