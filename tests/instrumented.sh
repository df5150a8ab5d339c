#!/bin/sh
# Runs the tests of proxcore on kernels that check their memory use.
# Usage: instrumented.sh bounds|address [pytest arguments]
set -eu
kind=$1
shift
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R proxcore proxwidget tests benchmarks notebooks pyproject.toml setup.py README.md LICENSE "$copy"
cd "$copy"
rm -f proxcore/_kernels/*.so
export PYTHONPATH="$copy"

if [ "$kind" = bounds ]; then
  PROXCORE_BOUNDSCHECK=1 python setup.py -q build_ext --inplace
else
  CFLAGS="-fsanitize=address" LDFLAGS="-fsanitize=address" python setup.py -q build_ext --inplace
  # The C++ runtime must load first too, or exceptions inside matplotlib abort.
  LD_PRELOAD="$(cc -print-file-name=libasan.so) $(cc -print-file-name=libstdc++.so)"
  export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0
fi
python -c "import proxcore; assert proxcore.__file__.startswith('$copy'), proxcore.__file__"
python -m pytest -q tests/core tests/clustering tests/export tests/test_any_arguments.py "$@"
