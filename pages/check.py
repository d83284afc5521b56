"""Check: every fault of the chosen file, and a repaired copy."""

from tokviz.ui import check, state

check.show(state.entry())
