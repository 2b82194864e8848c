#!/bin/sh
# numba ignores a cache that it cannot write to, and the image's own files may be read-only.
set -eu
mkdir -p "$NUMBA_CACHE_DIR"
cp -Ru /opt/gdask/numba/. "$NUMBA_CACHE_DIR"
exec "$@"
