"""Record that a table feeds a dashboard, and ask what a change to the table would hit.

Set LINEAGE_GQL_URL for a server that is not the local one, and MCD_DEFAULT_API_ID and
MCD_DEFAULT_API_TOKEN once it has keys.
"""

import os

import requests

URL = os.environ.get("LINEAGE_GQL_URL", "http://127.0.0.1:8086")
HEADERS = {
    "x-mcd-id": os.environ.get("MCD_DEFAULT_API_ID", ""),
    "x-mcd-token": os.environ.get("MCD_DEFAULT_API_TOKEN", ""),
}


def call(query, **variables):
    response = requests.post(f"{URL}/graphql", json={"query": query, "variables": variables}, headers=HEADERS)
    response.raise_for_status()
    body = response.json()
    if "errors" in body:
        raise SystemExit(body["errors"][0]["message"])
    return body["data"]


call(
    """mutation ($id: String!, $owner: String!) {
      createOrUpdateLineageNode(
        objectType: "dashboard", objectId: $id, name: "Weekly sales", expireAt: "9999-12-31"
        properties: [{propertyName: "owner", propertyValue: $owner}]
      ) { node { mcon } }
    }""",
    id="weekly-sales",
    owner="finance",
)
call(
    """mutation ($source: NodeInput!, $destination: NodeInput!) {
      createOrUpdateLineageEdge(source: $source, destination: $destination, expireAt: "9999-12-31") {
        edge { edgeId }
      }
    }""",
    source={"objectType": "table", "objectId": "shop:public.orders"},
    destination={"objectType": "dashboard", "objectId": "weekly-sales"},
)
answer = call('{ impact(assets: ["shop.public.orders"]) { assets { severity displayName owners } } }')
for asset in answer["impact"]["assets"]:
    print(asset["severity"], asset["displayName"], *asset["owners"])
