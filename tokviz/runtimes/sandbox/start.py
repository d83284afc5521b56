"""The script that a sandbox process runs. The child starts in an empty folder, so it must find tokviz."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[3]))
    importlib.import_module("tokviz.runtimes.sandbox.worker").main()
