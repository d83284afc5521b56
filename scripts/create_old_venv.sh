#!/bin/sh
# Install the old releases of tokenizers that the tests compare with: those on both sides of each change
# to the file format. The oldest ones have no wheels for a Python after 3.11.
set -eu
uv=.venv/bin/uv
test -x .venv-old/bin/python || $uv venv --quiet --python 3.11 .venv-old
for release in 0.13.2 0.13.3 0.14.0 0.14.1 0.15.0 0.15.2 0.19.0 0.19.1 0.20.0 0.21.1 0.21.2; do
    $uv pip install --quiet --python .venv-old --no-deps --only-binary :all: \
        --target ".venv-old/releases/$release" "tokenizers==$release"
done
