#!/bin/sh
# Builds a wheel from the sdist and tests it, in each of the given ways. Needs uv.
#   lowest  Python 3.11, with the lowest versions that pyproject.toml allows, also for the build
#   newest  the newest versions, on $NEWEST_PYTHON (a version or a path)
set -eu

project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for way in "$@"; do
  case $way in
    lowest) python=3.11 resolution=lowest-direct ;;
    newest) python=${NEWEST_PYTHON:-3.14} resolution=highest ;;
    *) echo "Unknown way: $way" >&2; exit 2 ;;
  esac
  (
    export VIRTUAL_ENV="$scratch/$way" PATH="$scratch/$way/bin:$PATH"
    uv venv --quiet --python "$python" "$VIRTUAL_ENV"
    uv pip install --quiet --resolution "$resolution" --group build -r pyproject.toml --extra test
    python -m build --no-isolation --outdir "$VIRTUAL_ENV/dist" "$project"
    uv pip install --quiet --no-deps "$VIRTUAL_ENV"/dist/*.whl
    # The calibration takes minutes, and depends on no library's version.
    OMP_NUM_THREADS=1 pytest -q --numprocesses auto --dist worksteal --ignore-glob '*_null.py'
  )
done
