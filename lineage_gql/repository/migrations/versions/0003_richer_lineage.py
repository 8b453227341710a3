"""No table changes. Mappings and facts hold more than 0.1 can read, and this revision makes it refuse the database."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Leave every row as it is: what 0.1 stored means the same here."""
