"""Check: every problem in the chosen file, and a repaired copy."""

from tokviz.ui.pages import check
from tokviz.ui.session import state

check.show(state.entry())
