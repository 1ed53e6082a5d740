#!/bin/sh
# Installs GoogleTest unless the compiler finds it. conda-forge's goes into the folder given.
set -eu

if echo '#include <gtest/gtest.h>' | "${CXX:-c++}" -std=c++20 -E -x c++ - > /dev/null 2>&1; then
  exit 0
fi
for conda in micromamba mamba conda; do
  if command -v "$conda" > /dev/null; then
    exec "$conda" create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge gtest
  fi
done
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
if command -v apt-get > /dev/null; then
  $as_root apt-get update -qq
  $as_root apt-get install -qq --yes libgtest-dev
elif command -v dnf > /dev/null; then
  $as_root dnf install --assumeyes gtest-devel
elif command -v brew > /dev/null; then
  brew install googletest
else
  echo "The C++ tests need GoogleTest, and no known package manager is here to fetch it." >&2
  exit 1
fi
