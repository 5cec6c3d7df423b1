#!/usr/bin/env bash
# Installs gensim with the given pip. PyPI has no wheel of it for Python 3.14, and the C files in
# its sdist are too old to compile, so Cython regenerates them.
set -euo pipefail
pip=$1
build_directory=$(mktemp -d)
trap 'rm -rf "$build_directory"' EXIT

"$pip" download --quiet --no-deps --no-binary gensim --no-build-isolation --dest "$build_directory" gensim==4.4.0
tar -xzf "$build_directory"/*.tar.gz -C "$build_directory" --strip-components=1
find "$build_directory/gensim" \( -name '*.c' -o -name '*.cpp' \) -delete
# The sdist lacks the source of this module, which gensim imports but word vectors never call.
echo "FastSS = editdist = None" > "$build_directory/gensim/similarities/fastss.pyx"
"$pip" install --quiet --no-build-isolation "$build_directory"
