"""Write lineage with the Python client, and ask what a change would hit. It takes a server's URL, or uses a file."""

import sys

from lineage_gql import Client
from lineage_gql.client.answers import NodeInput

orders: NodeInput = {"objectType": "table", "objectId": "shop:mart.orders"}
sales: NodeInput = {"objectType": "dashboard", "objectId": "weekly-sales"}

with Client(sys.argv[1]) if len(sys.argv) > 1 else Client(database="example.db") as client:
    client.write(edges=[{"source": orders, "destination": sales, "columns": [{"sourceColumn": "total"}]}])
    impact = client.impact("mart.orders", columns=["total"])
    for asset in impact["assets"]:
        print(asset["severity"], asset["displayName"])
    for warning in impact["warnings"]:
        print("warning:", warning)
