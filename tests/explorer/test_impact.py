"""What a change hits, in the panel and in its exports."""

import re

from playwright.sync_api import expect

from tests.support.api import ref
from tests.support.dbt import generic, source, write_project
from tests.support.explorer import (
    HeldRequests,
    card,
    card_names,
    copied_markdown,
    downloaded_rows,
    panel_button,
    visit,
)
from tests.support.processes import succeed


def test_impact_by_column_with_reasons_and_its_exports(demo, page):
    visit(page, demo, asset="raw.users")
    page.get_by_role("button", name="Impact").click()
    expect(card(page, "country_sales").locator(".badge")).to_contain_text("Affected")
    panel_button(page, "email").click()
    marks = {"country_sales": "Unaffected", "dim_customers": "Breaking", "Churn model": "Possible"}
    for name, mark in marks.items():
        expect(card(page, name).locator(".badge")).to_contain_text(mark)
    owned = page.locator("#panel section", has_text="data-science")
    expect(owned).to_contain_text("Reads dim_customers with no complete column lineage")
    expect(owned).to_contain_text("users → stg_customers → dim_customers → Churn model")

    markdown = copied_markdown(page)
    assert "| BREAKING | shop.marts.dim_customers | table | 2 | email | marketing |" in markdown
    assert page.url in markdown


def test_warnings_stay_in_view_beside_a_selected_card_and_go_into_exports(demo, page):
    warning = "counted as unaffected lie below a BREAKING one"
    visit(page, demo, asset="raw.users", mode="impact", column="email")
    assert warning in copied_markdown(page)
    last = downloaded_rows(page)[-1]
    assert (last["severity"], warning in last["reason"]) == ("WARNING", True)
    card(page, "stg_customers").locator(".summary").click()
    expect(page.locator("#panel")).to_contain_text("It names shop.raw.users.email")
    expect(page.get_by_text(warning)).to_be_in_viewport()


def test_what_was_not_judged_is_part_of_the_verdict(demo, page):
    visit(page, demo, asset="dim_customers", mode="impact", column="email", change="TYPE_CHANGE")
    expect(page.locator("#panel")).to_contain_text("Not judged, so this may not be safe: Churn model may use")
    assert "1 not judged" in copied_markdown(page)


def test_a_column_that_nothing_names_gets_no_verdict(scratch, page):
    scratch.api.flow("shrunk", "reads_shrunk", "kept>kept")
    visit(page, scratch, asset="shrunk", mode="impact", column="vanished")
    verdict = "Nothing that is recorded names the column “vanished”"
    expect(page.locator("#panel")).to_contain_text(verdict)
    expect(card(page, "reads_shrunk")).to_be_visible()
    expect(page.locator(".badge.unaffected, .counts .badge")).to_have_count(0)
    expect(page.locator("#panel")).not_to_contain_text("downstream is hit")
    markdown = copied_markdown(page)
    assert (verdict in markdown, "no verdict on vanished" in markdown, "0 breaking" in markdown) == (True, True, False)
    assert verdict in downloaded_rows(page)[0]["reason"]


def test_the_owners_cover_all_hits_and_the_list_goes_on(wide, page):
    visit(page, wide, asset="hub", mode="impact")
    expect(page.locator("#panel")).to_contain_text("5,000 breaking")
    expect(page.locator("#panel .caution")).to_contain_text("Only the worst 500 assets are listed")
    expect(page.locator("#panel h3")).to_have_text(["last-team (1)", "No known owner (5,001)"])
    assert len(downloaded_rows(page)) == 5002
    panel_button(page, "List more").click()
    expect(page.locator("#panel .hit")).to_have_count(1000)


def test_a_column_that_is_clicked_while_another_loads_joins_it(demo, page):
    visit(page, demo, asset="raw.users", mode="impact")
    with HeldRequests(page):
        panel_button(page, "email").click()
        panel_button(page, "country").click()
    expect(page.locator("#panel .column [aria-pressed=true]")).to_have_text(["email", "country"])


def test_a_long_picker_has_a_filter_and_descriptions_and_keeps_its_place(scratch, page):
    columns = [{"name": f"c{n:03}", "description": f"Number {n}."} for n in range(138)]
    scratch.api.node("broad", columns=columns)
    visit(page, scratch, asset="broad", mode="impact")
    page.get_by_label("Filter columns").fill("c1")
    expect(page.locator(".column:visible")).to_have_count(38)
    button = panel_button(page, "c120")
    button.scroll_into_view_if_needed()
    place = button.bounding_box()
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    assert button.bounding_box() == place
    expect(button).to_be_focused()
    expect(page.get_by_label("Filter columns")).to_have_value("c1")
    expect(page.locator(".column button", has_text="c120")).to_have_attribute("title", "c120\nNumber 120.")


def test_assets_with_one_name_are_told_apart_on_cards_and_in_exports(scratch, page):
    for resource in ("prod", "dev"):
        scratch.api.edge("forked", ref("table/db:marts.twin", resourceName=resource))
    for team in ("emea", "apac"):
        scratch.api.node(f"dashboard/bi/{team}/7", name="Sales")
        scratch.api.edge("forked", f"dashboard/bi/{team}/7")
    visit(page, scratch, asset="forked", mode="impact")
    assert sorted(page.locator(".card .where b").all_text_contents()) == ["apac/7", "dev", "emea/7", "prod"]
    names = ["Sales (apac/7)", "Sales (emea/7)", "db.marts.twin (dev)", "db.marts.twin (prod)"]
    assert sorted(row["asset"] for row in downloaded_rows(page)) == names
    markdown = copied_markdown(page)
    assert [name for name in names if f"| {name} |" in markdown] == names


def test_the_tests_that_break_are_listed_and_exported(scratch, page, tmp_path):
    checks = {f"has_{column}": generic("not_null", "tested", column_name=column) for column in ("id", "total")}
    succeed("import", "dbt", write_project(tmp_path, tested=source("id total"), **checks), "--url", scratch.url)
    visit(page, scratch, asset="tested", mode="impact", column="id")
    expect(page.locator(".tests .hit")).to_have_text([re.compile("has_id.*Names d.s.tested.id.*models/schema.yml")])
    expect(page.locator("#panel")).not_to_contain_text("downstream is hit")
    assert [(row["asset"], row["type"]) for row in downloaded_rows(page)] == [("has_id", "generic test")]


def test_sql_that_was_not_read_has_its_own_mark_and_leaves_no_all_clear(scratch, page, tmp_path):
    script = tmp_path / "nightly.sql"
    script.write_text(
        """create table fares (id int, fare int, memo text); create view all_fares as select id from fares;
        create function top_fare() returns int language sql as $$ select max(fare) from fares $$;
        create function stamp() returns trigger language plpgsql as $$ begin new.fare := 0; return new; end $$;
        create trigger stamped before insert on fares for each row execute function stamp();
        create procedure wipe() language sql as $$ delete from fares $$;
        update fares set fare = 1; frobnicate fares with care;"""
    )
    succeed("import", "sql", script, "--dialect", "postgres", "--url", scratch.url)
    visit(page, scratch, asset="fares", mode="impact", column="memo")
    expect(page.locator("#panel")).to_contain_text("Not judged, so this may not be safe: unread SQL in")
    expect(page.locator("#panel")).not_to_contain_text("downstream is hit")
    expect(page.locator(".card", has=page.locator(".kind-unread")).locator(".badge")).to_contain_text("Possible")
    assert {"nightly.sql", "unread SQL in nightly.sql"} <= set(card_names(page))
    expect(panel_button(page, "Data change")).to_be_in_viewport(ratio=1)
    expect(card(page, "stamped").locator(".kind-trigger")).to_have_count(1)
