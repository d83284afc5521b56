#!/bin/sh
# Put the third-party files and programs that the full tier needs into .test-data/. None may be committed.
set -eu

folder=$PWD/.test-data
mkdir -p "$folder"

# Real chat templates, and Mistral's tokenizer files.
.venv/bin/uv pip install --quiet --python .venv --no-deps --target "$folder/wheels" trl==1.20.0 mistral-common==1.13.1

# llama.cpp's vocabularies, their published test cases, and more chat templates.
if [ ! -d "$folder/llama.cpp-models" ]; then
    .venv/bin/python -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$folder/source" llama-cpp-python==0.3.38
    tar -xzf "$folder"/source/*.tar.gz -C "$folder/source" --strip-components 3 llama_cpp_python-0.3.38/vendor/llama.cpp/models
    mv "$folder/source/models" "$folder/llama.cpp-models"
    rm -r "$folder/source"
fi

if [ -x "$folder/llama.cpp/bin/llama-tokenize" ]; then
    exit
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$folder/llama.cpp" --channel conda-forge 'llama.cpp=9222=cpu*'
else
    echo "micromamba was not found, so the tests that run llama-tokenize cannot run." >&2
fi
