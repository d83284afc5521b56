#!/bin/sh
# Create .venv-next on Python 3.13, whose Unicode tables differ from 3.11's. The tests compare the two.
set -eu

create() { .venv/bin/uv venv --quiet --allow-existing --python "$1" .venv-next; }

for python in python3.13 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.13*/bin/python; do
    if found=$("$python" -c 'import sys; print(sys.executable)' 2>/dev/null); then
        create "$found"
        exit
    fi
done

if command -v micromamba >/dev/null &&
    micromamba create --quiet --yes --prefix "$PWD/.venv-python" --channel conda-forge python=3.13; then
    create .venv-python/bin/python
elif [ -n "${CI:-}" ]; then
    echo "CI needs Python 3.13: put it on PATH, or install micromamba." >&2
    exit 1
else
    echo "Python 3.13 was not found, so both test environments use the same Python." >&2
    create .venv/bin/python
fi
