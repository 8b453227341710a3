"""A resource's usage as the records of a dump."""

from collections import defaultdict
from collections.abc import AsyncIterator

from lineage_gql.model.times import format_time
from lineage_gql.repository.dump_fields import Records, tally_fields
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.usage import parse_tallies
from lineage_gql.repository.reading.view import ReadView

_ROWS_AT_ONCE = 5000
_DIGESTS_ON_A_LINE = 100  # a log has millions of rows, and a line for each would be five times the size
_READS = """SELECT bare_name, digest, object_id, person, recorded_at, tallies FROM table_reads
    WHERE resource_id = :resource AND (bare_name, digest) > (:name, :digest)
    ORDER BY bare_name, digest LIMIT :most"""
_COUNTED = """SELECT digest, recorded_at, calls FROM counted_queries
    WHERE resource_id = :resource AND digest > :digest ORDER BY digest LIMIT :most"""


async def usage_records(view: ReadView, resource: int, uuid: str) -> AsyncIterator[Records]:
    name = digest = ""
    while page := await view.fetch(_READS, resource=resource, name=name, digest=digest, most=_ROWS_AT_ONCE):
        records: Records = []
        for _, _, object_id, person, at, tallies in page:
            fields = {"resource": uuid, "objectId": object_id, "person": person or None, "recordedAt": format_time(at)}
            records.append(("usage", fields | tally_fields(parse_tallies(tallies))))
        yield records
        name, digest, *_ = page[-1]


async def counted_records(view: ReadView, resource: int, uuid: str) -> AsyncIterator[Records]:
    after = ""
    while page := await view.fetch(_COUNTED, resource=resource, digest=after, most=_ROWS_AT_ONCE):
        by_time = defaultdict(list)
        for digest, at, calls in page:
            by_time[at].append((digest, calls))
        yield [
            ("counted", {"resource": uuid, "recordedAt": format_time(at), "calls": dict(some)})
            for at, rows in sorted(by_time.items())
            for some in chunks(rows, _DIGESTS_ON_A_LINE)
        ]
        after, *_ = page[-1]
