"""Tracing a column, and a tag."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.support.api import mapped
from tests.support.explorer import (
    card,
    card_names,
    node_id,
    visit,
    visit_trace,
)


def lit(page, name):
    return card(page, name).locator(".row.lit")


def test_a_trace_shows_the_value_alone_and_filters_on_a_switch(demo, page):
    visit(page, demo, asset="stg_customers", depth=1)
    card(page, "stg_customers").get_by_role("button", name="Columns").click()
    card(page, "stg_customers").get_by_role("button", name="email").click()
    expect(lit(page, "raw.users")).to_have_text(["email"])
    expect(lit(page, "audience.csv")).to_have_text(["address"])
    expect(page.locator(".edge.indirect")).to_have_count(0)
    expect(page.locator("#notice")).to_contain_text("in filters and joins")
    page.get_by_role("switch", name="Filters and joins").check()
    expect(lit(page, "raw.users")).to_have_text(["email", "is_test"])
    expect(page.locator(".edge.indirect")).to_have_count(1)


def test_a_copy_in_a_real_project_lights_one_column_a_card(zendesk, page):
    visit_trace(page, zendesk, "stg_zendesk__brand", "name")
    expect(page.locator(".card .row.lit")).to_have_text(["name"] * 3 + ["ticket_brand_name"] * 3)
    expect(page.locator(".card")).to_have_count(6)
    page.get_by_role("switch").check()
    expect(lit(page, "brand_data")).to_have_text(["name", "_fivetran_deleted"])


def test_the_value_shows_on_a_closed_card_and_a_named_column_never_does(scratch, page):
    filters = mapped(" ".join(f"filter{n:02}>" for n in range(20)))
    named = {"sourceColumn": "a_named", "transformation": "UNUSED"}
    scratch.api.edge("busy", "quiet", columns=[*filters, named, *mapped("value>value")], columnsComplete=True)
    visit_trace(page, scratch, "quiet", "value", follow="rows")
    expect(lit(page, "busy")).to_have_text(["value", *(f"filter{n:02}" for n in range(11))])
    expect(card(page, "busy").locator(".note")).to_have_text("9 more…")


def test_a_trace_goes_on_to_dashboards_beyond_the_drawn_depth(scratch, page):
    for source, destination in ["ab", "bc", "cd"]:
        scratch.api.flow(f"far_{source}", f"far_{destination}", "x>x")
    scratch.api.edge("far_d", "dashboard/far_unmapped")
    scratch.api.flow("far_d", "dashboard/far_mapped", "x>")
    scratch.api.flow("far_d", "dashboard/far_other", "y>")
    visit_trace(page, scratch, "far_a", "x", depth=1)
    assert card_names(page) == ["far_a", "far_b", "far_c", "far_d", "far_mapped", "far_unmapped"]
    expect(card(page, "far_unmapped")).to_contain_text("Not traced")


def test_a_jobs_columns_have_their_own_names_and_its_indirect_inputs_are_dashed(scratch, page):
    def used(field, kind, subtype):
        steps = [{"type": kind, "subtype": subtype}]
        return {"namespace": "spark", "name": "lake.raw.events", "field": field, "transformations": steps}

    def output(name, **fields):
        fields = {column: {"inputFields": inputs} for column, inputs in fields.items()}
        return {"namespace": "spark", "name": name, "facets": {"columnLineage": {"fields": fields}}}

    copy, condition = used("id", "DIRECT", "IDENTITY"), used("kind", "INDIRECT", "CONDITIONAL")
    event = {
        "eventType": "COMPLETE",
        "eventTime": datetime.now(UTC).isoformat(),
        "run": {"runId": "00000000-0000-4000-8000-000000000001"},
        "job": {"namespace": "spark", "name": "splitter"},
        "inputs": [{"namespace": "spark", "name": "lake.raw.events"}],
        "outputs": [output("lake.out.clicks", id=[copy], flag=[copy, condition]), output("lake.out.views", id=[copy])],
    }
    scratch.api.post("/api/v1/lineage", event).raise_for_status()
    visit_trace(page, scratch, "lake.out.clicks", "flag", follow="rows", open=node_id(scratch, "splitter"))
    expect(card(page, "splitter").locator(".row")).to_have_text(["flag", "clicks.id", "views.id"])
    expect(card(page, "events").locator(".row.indirect")).to_have_text(["kind"])
    expect(page.locator(".edge.indirect")).to_have_count(1)


def test_a_trace_of_a_column_that_nothing_names_says_so(scratch, page):
    scratch.api.flow("undeclared", "its_reader", "a>a")
    visit_trace(page, scratch, "undeclared", "vanished")
    expect(page.locator("#warnings")).to_contain_text("no mapping names 'vanished'")


@pytest.mark.parametrize(("role", "name"), [("link", "What would break?"), ("button", "Impact")])
def test_a_traced_column_is_the_one_that_changes(demo, page, role, name):
    visit_trace(page, demo, "stg_customers", "email")
    page.get_by_role(role, name=name).click()
    expect(page.locator("#panel [aria-pressed=true]")).to_have_text(["Schema change", "email"])


def test_a_columns_tag_leads_to_its_flow(demo, page):
    visit(page, demo, asset="raw.users", open=node_id(demo, "raw.users"))
    expect(card(page, "raw.users").locator(".row", has_text="email").locator(".tag")).to_have_text("pii")
    page.locator("#panel").get_by_role("link", name="pii").click()
    expect(page.locator("#panel h2")).to_have_text("Where pii flows")
    expect(lit(page, "audience.csv")).to_have_text(["address"])
    expect(card(page, "Churn model")).to_contain_text("Not traced")
