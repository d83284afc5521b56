"""Other Python environments, each with a reference implementation that cannot be installed in the main one.

TOKENIZERS_1.call(function, *arguments)    # runs there, in one process that serves the whole test run
TOKENIZERS_1.python()                      # the interpreter, for a test that needs its own process
"""

import atexit
import importlib
import json
import os
import subprocess
import sys
import tempfile

from tests.support import ROOT, needs_marker, unavailable


class Environment:
    """A virtual environment in the root of the repository, which `make test-full` creates."""

    def __init__(self, folder, library):
        self.folder, self.library = ROOT / folder, library
        self._worker = None
        atexit.register(self.stop)

    def python(self):
        """Return the path of the environment's interpreter."""
        needs_marker("reference_env", f"runs {self.library}")
        python = self.folder / "bin" / "python"
        if not python.exists():
            unavailable(f"there is no environment with {self.library}; `make test-full` creates it")
        return python

    def call(self, function, *arguments):
        """Call a function in the environment. Its arguments and its result travel as JSON.

        The environment imports the function's module, so that module must not import pytest.
        """
        python = self.python()
        request = json.dumps([function.__module__, function.__name__, arguments])
        if self._worker is None:
            self._start(python)
        try:
            print(request, file=self._worker.stdin, flush=True)
            if reply := self._worker.stdout.readline():
                return json.loads(reply)
            self._log.seek(0)
            raise RuntimeError(f"{self.library} failed:\n{self._log.read()[-4000:].decode(errors='replace')}")
        except BaseException:
            self.stop()  # The next call gets a new process.
            raise

    def _start(self, python):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self._worker = subprocess.Popen([python, "-m", __name__], cwd=ROOT, text=True, **pipes)

    def stop(self):
        """End the environment's process, if it runs."""
        if worker := self._worker:
            self._worker = None
            worker.kill()
            worker.communicate()
            self._log.close()


TRANSFORMERS_4 = Environment(".venv-transformers4", "transformers 4.57.6")
TOKENIZERS_1 = Environment(".venv-next", "tokenizers 1.0.0")
OLD_TOKENIZERS = Environment(".venv-old", "old releases of tokenizers")
MISTRAL_COMMON = Environment(".venv-mistral", "mistral-common 1.13.1")


def _serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not mix with the replies.
    for line in sys.stdin:
        module, name, arguments = json.loads(line)
        result = getattr(importlib.import_module(module), name)(*arguments)
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
