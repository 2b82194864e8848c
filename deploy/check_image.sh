#!/usr/bin/env bash
# Build the image with buildah, and check it: the demo runs, not as root, and numba compiles nothing.
# Arguments go to `buildah build`, such as --build-arg BASE=IMAGE. It needs no container engine.
set -euo pipefail
cd "$(dirname "$0")/.."
export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot} STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}

buildah build --file deploy/Dockerfile --tag gdask:check "$@" .
container=$(buildah from --pull-never gdask:check)
trap 'buildah rm "$container" >/dev/null' EXIT

buildah run "$container" -- sh /opt/gdask/entrypoint.sh sh -euc '
    test "$(id -u)" != 0
    test ! -w /opt/gdask/numba
    gdask demo --workers 1
    gdask query gdask-demo/store --image gdask-demo/images/BRK_1.1_r.jpg --top 3
    # A kernel that had to be compiled would have added a file, and changed an index.
    diff -r /opt/gdask/numba "$NUMBA_CACHE_DIR"
    echo "The image is good: $(find "$NUMBA_CACHE_DIR" -name "*.nbc" | wc -l) kernels, none compiled again."
'
