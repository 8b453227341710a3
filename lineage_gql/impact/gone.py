"""Tables and columns that an import has dropped, while stale lineage or another producer still names them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.errors import quoted
from lineage_gql.graph.vocabulary import NameIndex
from lineage_gql.impact.findings import Change
from lineage_gql.model.batch import producer_family
from lineage_gql.model.entities import Claim, Node
from lineage_gql.model.history import STILL_STANDS
from lineage_gql.model.times import format_time
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.declarations import Declaration, commit_times, declarations

_WAREHOUSE, _SQL, _OPENLINEAGE = "warehouse", "sql", "openlineage"  # how the names of those imports' producers begin


class Asked(NamedTuple):
    asset: Node
    column: str | None


class Gone(NamedTuple):
    reason: str
    since: int | None  # None: before history begins


async def find_gone(repository: Repository, changes: Sequence[Change]) -> dict[Asked, Gone]:
    """Say since when each of the assets and columns is gone, if it is."""
    asked = {Asked(a, name) for change in changes for a in change.assets for name in (None, *(change.columns or ()))}
    said = await declarations(repository.view, {asset.key for asset, _ in asked})
    histories = {key: _History(found) for key, found in said.items() if not all(one.stands for one in found)}
    drops = {}
    for one in asked:
        if one.asset.key in histories and (drop := histories[one.asset.key].drop_of(one.column)):
            drops[one] = drop
        await repository.view.pace(0)
    if not drops:
        return {}
    times = await commit_times(repository.view, {drop.until for drop in drops.values()})
    claims = await repository.nodes.claims({one.asset.key for one in drops})
    return {
        one: Gone(_in_words(one, drop, times.get(drop.until)), times.get(drop.until))
        for one, drop in drops.items()
        if not _seen_since(times.get(drop.until), histories[one.asset.key].declarers(one.column), claims[one.asset.key])
    }


async def dropped_by(repository: Repository, commit: int, keys: Collection[int]) -> dict[int, list[str] | None]:
    """Return the columns that a commit took from each of some nodes, or None where it took the whole table.

    What has come back since is left out, and so is what another import had already found to be gone.
    """
    dropped: dict[int, list[str] | None] = {}
    for key, said in (await declarations(repository.view, keys)).items():
        earlier = [
            one._replace(until=STILL_STANDS) if one.until >= commit else one for one in said if one.since < commit
        ]
        # A list of columns that an API call or a push has shortened is news too. Only a job's may be partial.
        listers = {one.producer for one in said if producer_family(one.producer) != _OPENLINEAGE}
        if _History(said).drop_of(None):
            if not _History(earlier).drop_of(None) and any(one.until == commit for one in said):
                dropped[key] = None
            continue
        now, before = _History(said, listers), _History(earlier, listers)
        kept = {(one.producer, name) for one in said if one.stands for name in one.columns or ()}
        unsaid = {n for one in said if one.until == commit for n in one.columns or () if (one.producer, n) not in kept}
        if names := sorted(name for name in unsaid if now.drop_of(name) and not before.drop_of(name)):
            dropped[key] = names
        await repository.view.pace(len(kept))
    return dropped


class _History:
    """The declarations of one table."""

    def __init__(self, said: Sequence[Declaration], also_whole: Collection[str] = ()) -> None:
        self._said = [(one, NameIndex(one.columns or ())) for one in said]
        # These describe a table whole, so what they stop saying is dropped. Other producers may know only a part.
        self._imports = {one.producer for one in said if one.dbt_id or _import_of(one.producer) in (_WAREHOUSE, _SQL)}
        self._imports.update(also_whole)

    def _having(self, column: str | None) -> list[Declaration]:
        return [one for one, names in self._said if column is None or any(names.overlapping(column))]

    def declarers(self, column: str | None) -> set[str]:
        return {one.producer for one in self._having(column) if one.stands}

    def drop_of(self, column: str | None) -> Declaration | None:
        """Return the last declaration of it that an import took back, unless somebody has declared it anew."""
        having = self._having(column)
        if column is None:
            # A dbt project that stops reading a source has not dropped it.
            may_drop = {one.producer for one in having} - {one.producer for one in having if one.is_source}
        else:
            # Nor has an import that no longer knows any of the columns, as dbt's without its catalog.
            may_drop = {one.producer for one, _ in self._said if one.stands and one.columns}
        may_drop = may_drop.intersection(self._imports) - self.declarers(column)
        taken_back = [one for one in having if one.producer in may_drop]
        last = max(taken_back, key=lambda one: one.until, default=None)
        if not last:
            return None
        restated = {(one.producer, one.until) for one in having}  # a version that follows one of these is no news
        anew = {one.producer for one in having if one.since >= last.until and (one.producer, one.since) not in restated}
        return None if anew & self.declarers(column) else last


def _import_of(producer: str) -> str:
    return producer.partition(":")[0]


def _seen_since(time: int | None, declarers: Collection[str], claims: Sequence[Claim]) -> bool:
    """Say whether a live catalog has shown it after that time. Any other producer may be repeating an old file."""
    catalogs = (claim for claim in claims if claim.producer in declarers and _import_of(claim.producer) == _WAREHOUSE)
    return any(time is None or claim.last_seen > time for claim in catalogs)


def _in_words(asked: Asked, drop: Declaration, time: int | None) -> str:
    what = f"the column {quoted(asked.column)} of {asked.asset.object_id}" if asked.column else asked.asset.object_id
    when = f" at {format_time(time)}. Ask as of an earlier time for what used it then" if time else ""
    return f"{what} is gone, and whoever still names it is broken: the import {quoted(drop.producer)} dropped it{when}"
