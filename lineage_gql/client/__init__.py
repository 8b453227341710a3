"""The one path to a graph, on a server or in a database: `Where` opens a `Target`, which is asked `fields`."""

from lineage_gql.client.target import Target
from lineage_gql.client.where import Where

__all__ = ["Target", "Where"]
