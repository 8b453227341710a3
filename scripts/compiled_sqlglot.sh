#!/usr/bin/env bash
# Put the compiled build of the very sqlglot that an environment has into a folder: compiled_sqlglot.sh BIN FOLDER
set -euo pipefail
bin=$1 folder=$2
version=$("$bin/python" -c 'import sqlglot; print(sqlglot.__version__)')
rm -rf "$folder"
"$bin/pip" install --quiet --only-binary :all: --target "$folder" "sqlglotc==$version" && exit

echo "Compiling sqlglot $version from its source instead. That takes some minutes."
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
"$bin/pip" download --quiet --no-deps --no-binary sqlglot --dest "$source" "sqlglot==$version"
tar -xzf "$source"/sqlglot-*.tar.gz -C "$source" --strip-components 1
# Unoptimised, since it is there for the checks of types that it makes and not for its speed.
MYPYC_OPT=0 CFLAGS="-O0 -g0" SETUPTOOLS_SCM_PRETEND_VERSION=$version \
  "$bin/pip" install --quiet --target "$folder" "$source/sqlglotc"
