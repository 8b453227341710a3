#!/usr/bin/env bash
# Refresh the browser libraries from npm. A folder's name carries its version, and the pages name the folders.
set -euo pipefail

vendor="$(cd "$(dirname "$0")/.." && pwd)/lineage_gql/server/web/vendor"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

fetch() {
  local package="$1" version="$2"
  shift 2
  local folder="$scratch/vendor/${package##*/}-$version"
  mkdir -p "$folder"
  rm -rf "$scratch/package"
  tar -xzf "$scratch/$(cd "$scratch" && npm pack --silent "$package@$version")" -C "$scratch"
  for file in LICENSE "$@"; do cp "$scratch/package/$file" "$folder/"; done
}

fetch @dagrejs/dagre 3.1.5 dist/dagre.esm.js
fetch graphiql 4.1.2 graphiql.min.js graphiql.min.css
fetch react 18.3.1 umd/react.production.min.js
fetch react-dom 18.3.1 umd/react-dom.production.min.js

rm -rf "$vendor"
mv "$scratch/vendor" "$vendor"
