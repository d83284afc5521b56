"""The limit that `analysis.diagnose.conversation` reads."""

from tokviz.limits import MAX_CHAT_DIAGNOSIS_SECONDS as MAX_CHAT_DIAGNOSIS_SECONDS
