"""Monte Carlo's own client, pointed at this server. Needs `pip install pycarlo`."""

import os

# pycarlo reads this as it is imported, and without it sends to Monte Carlo's cloud.
os.environ["MCD_API_ENDPOINT"] = os.environ.get("LINEAGE_GQL_URL", "http://127.0.0.1:8086") + "/graphql"
# pycarlo insists on a key. A server that has none accepts any.
os.environ.setdefault("MCD_DEFAULT_API_ID", "none")
os.environ.setdefault("MCD_DEFAULT_API_TOKEN", "none")

from pycarlo.core import Client, Mutation

client = Client()

mutation = Mutation()
mutation.create_or_update_lineage_edge(
    source={"object_type": "table", "object_id": "shop:public.orders"},
    destination={"object_type": "dashboard", "object_id": "weekly-sales"},
    expire_at="9999-12-31T00:00:00Z",
).edge.source.__fields__("mcon")
mcon = client(mutation).create_or_update_lineage_edge.edge.source.mcon

# `downstream` is not in pycarlo's schema, so it goes as a string.
query = "query ($mcon: String!) { downstream(asset: $mcon) { nodes { objectId depth } } }"
for node in client(query, variables={"mcon": mcon}).downstream.nodes:
    print(node.depth, node.object_id)
