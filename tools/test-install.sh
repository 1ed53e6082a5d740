#!/bin/sh
# Installs foldwise outside the checkout in each of the given ways, and runs it there.
#   cmake  the C++ package from the given build folder, with examples/cpp
#   wheel  a wheel from that folder, and an sdist that must hold every source
#   sdist  a wheel that is built afresh from an sdist
#   git    the last commit, from its URL
set -eu

project=$PWD
build=$PWD/$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

run_installed() {
  python -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile "$2"
  "$1/bin/foldwise" demo --out "$1/demo"
}

for way in "$@"; do
  case $way in
    cmake)
      cmake --install "$build" --component cpp --prefix prefix > /dev/null
      cmake -S "$project/examples/cpp" -B example -Dfoldwise_ROOT="$scratch/prefix" > /dev/null
      cmake --build example > /dev/null
      example/decode_example
      ;;
    wheel)
      python -m build --sdist --no-isolation --outdir quick "$project" > build.log 2>&1 || { cat build.log; exit 1; }
      tar -xf quick/*.tar.gz
      for part in CMakeLists.txt core bindings src; do
        diff -r -x __pycache__ "$project/$part" foldwise-*/$part
      done
      pip wheel --quiet --no-deps --no-build-isolation -Cbuild-dir="$build" --wheel-dir quick "$project"
      run_installed from-wheel quick/*.whl
      ;;
    sdist)
      python -m build --outdir dist "$project" > build.log 2>&1 || { cat build.log; exit 1; }
      run_installed from-sdist dist/*.whl
      ;;
    git) run_installed from-git "git+file://$project" ;;
    *) echo "Unknown way: $way" >&2; exit 2 ;;
  esac
done
