"""The client, which works alike on a database and on a server."""

from lineage_gql.client.target import Target, ask, ask_for_page
from lineage_gql.client.where import Where, with_database

__all__ = ["Target", "Where", "ask", "ask_for_page", "with_database"]
