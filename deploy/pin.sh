#!/usr/bin/env bash
# Write constraints.txt again: the versions that the image installs, for each Python from 3.11. It needs uv.
# Pins that still satisfy pyproject.toml are kept; --upgrade moves all of them to the newest.
set -euo pipefail
cd "$(dirname "$0")/.."
uv pip compile pyproject.toml --extra dashboard --universal --python-version 3.11 --quiet --no-annotate \
    --custom-compile-command deploy/pin.sh --output-file deploy/constraints.txt "$@"
