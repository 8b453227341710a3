#!/usr/bin/env bash
# Add an edge and ask what is downstream. Set LINEAGE_GQL_KEY to a key's secret once the server has keys.
set -euo pipefail

call() {
  curl --silent --show-error --fail-with-body "${LINEAGE_GQL_URL:-http://127.0.0.1:8086}/graphql" \
    --header "Authorization: Bearer ${LINEAGE_GQL_KEY:-}" --header 'Content-Type: application/json' --data @-
  echo
}

call <<'JSON'
{
  "query": "mutation ($from: NodeInput!, $to: NodeInput!) { createOrUpdateLineageEdge(source: $from, destination: $to, expireAt: \"9999-12-31\") { edge { edgeId } } }",
  "variables": {
    "from": {"objectType": "table", "objectId": "shop:public.orders"},
    "to": {"objectType": "dashboard", "objectId": "weekly-sales"}
  }
}
JSON

call <<'JSON'
{"query": "{ downstream(asset: \"shop.public.orders\") { nodes { objectId depth } } }"}
JSON
