"""Sessions, keys that expire or are a person's own, authors in history, subscriptions, and published checks."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("expire_at", sa.BigInteger()))
    op.add_column("api_keys", sa.Column("subject", TEXT))
    op.add_column("api_keys", sa.Column("person", TEXT))
    op.add_column("sources", sa.Column("told_late_at", sa.BigInteger()))
    op.add_column("commits", sa.Column("author", TEXT))
    op.execute(
        """UPDATE commits SET author = (
            SELECT description FROM api_keys WHERE id = commits.key_id AND account_id = commits.account_id)
        WHERE key_id IS NOT NULL"""
    )
    op.create_table(
        "sessions",
        sa.Column("secret_hash", TEXT, primary_key=True),
        sa.Column("account_id", sa.BigInteger(), sa.ForeignKey("accounts.id"), nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("person", TEXT, nullable=False),
        sa.Column("memberships", TEXT, nullable=False),
        sa.Column("expire_at", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "subscriptions",
        sa.Column("account_id", sa.BigInteger(), primary_key=True),
        sa.Column("name", TEXT, primary_key=True),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("channel", TEXT, nullable=False),
        sa.Column("managed_by", TEXT),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("last_sent_at", sa.BigInteger()),
        sa.Column("last_error", TEXT),
        sa.Column("destination", TEXT, nullable=False),
        sa.Column("base_url", TEXT),
    )
    op.create_table(
        "outbox",
        sa.Column("id", TEXT, primary_key=True),
        sa.Column("account_id", sa.BigInteger(), nullable=False),
        sa.Column("subscription", TEXT),
        sa.Column("body", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "checks",
        sa.Column("id", TEXT, primary_key=True),
        sa.Column("account_id", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("author", TEXT),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("answer", sa.LargeBinary(), nullable=False),
    )
    op.create_index("checks_by_age", "checks", ["account_id", "created_at"])
