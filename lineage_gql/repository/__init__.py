"""Storage: the only package that holds SQL."""

from lineage_gql.repository.database import Database
from lineage_gql.repository.repository import Repository

__all__ = ["Database", "Repository"]
