"""Files that a released tokviz wrote. Users keep such files, so never change or regenerate these."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent
GOLDEN_FILE = FOLDER / "golden-1.json"

# This share link has every field of version 1.
_LINK = json.loads((FOLDER / "share-link-1.json").read_bytes())
STORED, STORED_CODE = _LINK["content"], _LINK["code"]
