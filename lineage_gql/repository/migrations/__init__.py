"""Which format a database has. Revisions are `versions/NNNN_name.py`, in order, and `upgrading.py` applies them."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from lineage_gql.errors import CannotStart

VERSION_TABLE = "lineage_gql_version"
READ_REVISION = f"SELECT version_num FROM {VERSION_TABLE}"
FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py"))


class NoDatabase(CannotStart):
    """Nothing of ours is stored at the place that was named."""

    def __init__(self, place: object) -> None:
        super().__init__(f"there is no database at {place}; name one with --database")


def load_revision(revision: str) -> ModuleType:
    """Import a revision, whose name is no identifier. That loads Alembic, which is too slow for every start."""
    [path] = (FOLDER / "versions").glob(f"{revision}_*.py")
    return import_module(f"{__name__}.versions.{path.stem}")


def is_current(revision: str | None) -> bool:
    """Say whether a database at this revision needs no migration. Refuse one from a later release."""
    if revision is not None and revision not in REVISIONS:
        raise CannotStart(
            f"the database was written by a newer release of lineage-gql (format {revision}; this release "
            f"reads up to {REVISIONS[-1]}). It is untouched: upgrade lineage-gql to open it"
        )
    return revision == REVISIONS[-1]
