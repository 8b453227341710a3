"""How a change reaches writers, routines, synonyms and generated columns, and how a new type spreads."""

import duckdb
import pytest

from lineage_gql.model.batch import Batch, EdgeWrite, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import GENERATED, WRITTEN, Column, ColumnMapping
from lineage_gql.model.kinds import Completeness, EdgeType
from tests.support.api import severities
from tests.support.sql import import_sql
from tests.test_impact_of_changes import ask, hit, send
from tests.test_losses import REASONS, mapping, node, rated, store

WRITER = ColumnMapping("*", None, WRITTEN)


def edge(source, destination, *mappings, kind=EdgeType.IS_DOWNSTREAM):
    """An end is a table's name, or `type/name`."""
    ends = (NodeRef(ResourceRef(), *end.split("/")) if "/" in end else node(end) for end in (source, destination))
    columns = [mapping(one) if isinstance(one, str) else one for one in mappings]
    return EdgeWrite(*ends, kind, columns=columns, completeness=Completeness.COMPLETE)


def graph(api, *edges):
    send(api, Batch("sql", [NodeWrite(node("a"), columns=[Column("x"), Column("y")])], edges))


def reasons(api, *columns):
    return {hit["objectId"]: hit["reason"] for hit in api.query(REASONS, asset="a", columns=columns)["assets"]}


@pytest.mark.parametrize("kind", ["function", "procedure", "synonym"])
def test_what_holds_no_data_fails_its_callers(api, kind):
    graph(api, edge("a", f"{kind}/f", "x>"), edge(f"{kind}/f", "caller"))
    assert (rated(api, "x"), rated(api, "y")) == ("caller:B f:B", "")
    assert reasons(api, "x")["caller"].endswith(f"the {kind} f, which fails")


def test_a_writer_breaks_with_the_column_that_it_writes_and_takes_no_data_from_it(api):
    graph(api, edge("a", "procedure/p", WRITER, ColumnMapping("x", None, WRITTEN)))
    assert reasons(api, "x") == {"p": "writes a.x"}
    assert (rated(api, "x"), rated(api, "y"), rated(api, "x", changeType="DATA_CHANGE")) == ("p:B", "", "")


def test_a_trigger_that_fails_breaks_the_writers_of_its_table_and_not_its_readers(api):
    graph(
        api,
        edge("a", "trigger/g", "x>"),
        edge("trigger/g", "t"),
        edge("t", "procedure/writer", WRITER),
        edge("procedure/writer", "procedure/caller"),
        edge("job/loader", "t", kind=EdgeType.MODIFIES),
        edge("t", "view", "k>k"),
    )
    assert rated(api, "x") == "caller:B g:B loader:B t:A view:A writer:B"
    assert reasons(api, "x")["loader"] == "writes t, whose trigger fails"
    assert set(severities(api.impact("g", changeType="DELETION")).values()) == {"AFFECTED"}
    assert severities(api.impact("g"))["writer"] == "BREAKING"


def test_a_generated_column_goes_with_its_input(api):
    graph(api, edge("a", "a", ColumnMapping("x", "y", GENERATED)), edge("a", "b", "y>y"))
    assert (rated(api, "x"), rated(api, "x", changeType="DATA_CHANGE")) == ("b:B", "b:A")


def test_a_job_breaks_with_a_column_that_it_writes_by_name(api):
    graph(api, edge("job/loader", "a", "in>x", kind=EdgeType.MODIFIES))
    assert (rated(api, "x"), rated(api), rated(api, "y")) == ("loader:B", "loader:B", "")
    assert rated(api, "x", changeType="DATA_CHANGE") == ""
    assert (hit(ask(api, "a:y a:x")), hit(ask(api, "a:x", settled="loader"))) == ("loader:B1", "")


@pytest.mark.parametrize("described", [[], [NodeWrite(node("a"), columns=[Column("x")], sql="select 1 as x")]])
def test_a_job_that_is_the_tables_own_definition_does_not_break(api, described):
    send(api, Batch("sql", described, [edge("job/builder", "a", "in>x", kind=EdgeType.MODIFIES)]))
    assert rated(api, "x") == ""


@pytest.mark.parametrize(
    ("first_hop", "expected"),
    [("x>x", "b:B c:B"), ("x>x:STAR", "b:A c:B"), ("x>x:FIXED_STAR", "b:B c:B"), ("x>", "b:B c:A"), ("y>x", "")],
)
def test_a_copy_passes_a_new_type_on(api, first_hop, expected):
    store(api, {"a>b": first_hop, "b>c": "x>x"}, a="x y")
    assert rated(api, "x", changeType="TYPE_CHANGE") == expected


def test_a_union_whose_sides_lose_different_places_shifts_the_columns_between(api):
    store(api, {"a>b": "x>x:STAR", "a>u": "x>p:FIXED_STAR", "b>u": "x>r:FIXED_STAR", "u>reader": "q>q"}, a="x")
    assert rated(api, "x") == "b:A reader:A u:B"


def test_two_columns_that_one_side_loses_shift_nothing(api):
    store(api, {"a>u": "x>x:FIXED_STAR y>y:FIXED_STAR", "u>reader": "q>q"}, a="x y")
    assert rated(api, "x", "y") == "u:B"


def test_a_reader_below_a_copy_by_name_really_fails_on_the_new_type(api):
    queries = "create or replace table b as select x from a; create or replace table c as select sum(x) as s from b;"
    import_sql(api, f"create table a (x int); {queries}", "duckdb")
    with duckdb.connect() as engine, pytest.raises(duckdb.BinderException, match="sum"):
        engine.execute(f"create table a (x text); {queries}")
    assert severities(api.impact("a", columns=["x"], changeType="TYPE_CHANGE"))["c"] == "BREAKING"
