#!/bin/sh
# Fill numba's cache, in the folder $1, by running each method on the demo's collection.
set -eu
work=$(mktemp -d)
export NUMBA_CACHE_DIR="$1" HOME="$work" TMPDIR="$work"
cd "$work"

# Older numbas know a source file by its time, whose fraction of a second an image's layer does not keep.
find "$(python -c 'import gdask; print(gdask.__path__[0])')" -name '*.py' -exec touch -d 2020-01-01 {} +

gdask demo demo --workers 1
gdask query demo/store --image demo/images/ALD_1.1_r.jpg --top 1
gdask run demo/catalogue.csv demo/store --workers 1 --joins demo/joins.csv
gdask run demo/catalogue.csv demo/store --workers 1 --config wolf2009 --set method.wolf2009.words=32
gdask query demo/store --image demo/images/ALD_1.1_r.jpg --top 1

chmod -R a+rX "$NUMBA_CACHE_DIR"
rm -rf "$work"
