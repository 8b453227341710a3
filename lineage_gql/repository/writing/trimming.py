"""Free the history, the runs and the usage that are older than their settings allow."""

from lineage_gql.model.entities import Account
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.layout import USAGE_TABLES, VERSIONED_TABLES, past_of, primary_key
from lineage_gql.repository.reading.history import last_commit_by


async def trim_some_history(session: Session, account: Account, cutoff: int, most: int) -> int:
    """Free rows that no moment from the cutoff on can see, and return how many: 0 when none are left."""
    [[horizon]] = await session.fetch(f"SELECT {last_commit_by(':cutoff')}", account=account.key, cutoff=cutoff)
    # The horizon's own commit stays: a moment just after the cutoff is found by it, and the next is numbered from it.
    freed = await _delete_some(session, account, "commits", "number < :bound", horizon, most)
    for table in VERSIONED_TABLES:
        freed += await _delete_some(session, account, past_of(table), "until <= :bound", horizon, most)
    if freed:  # so that a longer setting does not bring back moments whose rows are gone
        sql = """UPDATE accounts SET history_begins = :cutoff
            WHERE id = :account AND (history_begins IS NULL OR history_begins < :cutoff)"""
        await session.fetch(sql, account=account.key, cutoff=cutoff)
    return freed


async def trim_some_runs(session: Session, account: Account, cutoff: int, most: int) -> int:
    """Free runs of which nothing new was heard after the cutoff, and return how many."""
    return await _delete_some(session, account, "runs", "recorded_at <= :bound", cutoff, most)


async def trim_some_usage(session: Session, account: Account, cutoff: int, most: int) -> int:
    """Free the usage to which no log has added after the cutoff, and return how many rows that was."""
    return sum([await _delete_some(session, account, t, "recorded_at <= :bound", cutoff, most) for t in USAGE_TABLES])


async def _delete_some(session: Session, account: Account, table: str, where: str, bound: int, most: int) -> int:
    key = ", ".join(primary_key(table))
    sql = f"""DELETE FROM {table} WHERE ({key}) IN (
        SELECT {key} FROM {table} WHERE account_id = :account AND {where} LIMIT :most) RETURNING 1"""
    return len(await session.fetch(sql, account=account.key, bound=bound, most=most))
