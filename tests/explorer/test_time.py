"""The past, comparisons, changes, runs, and why an asset is wrong."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.api import FOREVER
from tests.support.explorer import (
    card,
    card_names,
    panel_button,
    settle,
    visit,
)


def choose_time(page, label, time):
    page.get_by_text("Time", exact=True).click()
    page.get_by_label(label).fill(time.astimezone().replace(tzinfo=None, microsecond=0).isoformat())
    page.get_by_role("button", name="Show", exact=True).click()
    settle(page)


def days_ago(days):
    return datetime.now(UTC).replace(second=1) - timedelta(days=days)


def test_a_past_moment_is_drawn_as_it_was(demo, page):
    visit(page, demo, asset="newsletter_audience", depth=1)
    assert card_names(page) == ["dim_customers", "newsletter_audience", "weekly.export_audience"]
    choose_time(page, "As of", days_ago(7))
    assert card_names(page) == ["dim_customers", "newsletter_audience"]
    page.get_by_role("button", name="As of").click()
    expect(card(page, "weekly.export_audience")).to_be_visible()
    choose_time(page, "Compared with", days_ago(7))
    expect(card(page, "weekly.export_audience").locator(".badge.new")).to_be_visible()


def test_a_comparison_marks_what_came_and_went(scratch, page):
    scratch.api.graph("old_parent>compared>kept>cut_off compared>cut_off", "nightly", expireAt=FOREVER)
    since = datetime.now(UTC).isoformat()
    scratch.api.graph("new_parent>compared>kept>cut_off", "nightly", replace=True, expireAt=FOREVER)
    visit(page, scratch, asset="compared", since=since)
    marks = {name: card(page, name).locator(".badge").all_text_contents() for name in card_names(page)}
    assert marks == {
        "old_parent": ["−Gone"],
        "new_parent": ["+New"],
        "compared": ["~Changed"],
        "kept": [],
        "cut_off": ["~Changed"],
    }
    assert [page.locator(f".edge.{mark}").count() for mark in ("new", "gone")] == [1, 2]
    expect(page.locator("#panel")).to_contain_text("Now reads new_parent")
    card(page, "old_parent").locator(".summary").click()
    expect(page.locator("#panel")).to_contain_text("It is gone.")


def test_a_moment_that_cannot_be_shown_is_an_error_with_a_way_back(demo, page):
    visit(page, demo, asset="fct_orders", at="2001-01-01")
    expect(page.get_by_role("alert")).to_contain_text("before history begins")
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".card.root")).to_be_visible()


def test_the_panel_lists_changes_with_their_diff(demo, page):
    visit(page, demo, asset="fct_orders")
    page.get_by_role("tab", name="Changes").click()
    latest = page.locator("#panel .entry").first
    expect(latest).to_contain_text("release-42")
    expect(latest.locator(".added")).to_have_text("+where orders.status <> 'cancelled'")


def test_a_failed_run_shows_on_its_card_and_in_the_panel(demo, page):
    visit(page, demo, asset="nightly.copy_storefront", tab="runs")
    expect(page.locator(".card", has_text="Run failed").locator(".name")).to_have_text(["nightly.copy_storefront"])
    expect(page.locator("#panel .entry .badge")).to_contain_text(["Failed", "Succeeded"])
    expect(page.locator("#panel .error")).to_contain_text("timeout expired")
    visit(page, demo, asset="nightly.copy_storefront", at=days_ago(1).isoformat())
    expect(page.locator(".card.root .badge")).to_have_count(0)


def test_why_marks_the_suspects_on_the_graph(demo, page):
    visit(page, demo, asset="daily_revenue")
    page.get_by_role("link", name="Why is this wrong?").click()
    expect(page.locator(".card.suspect .name")).to_have_text(["nightly.copy_storefront", "fct_orders"])
    expect(page.locator(".edge.suspect")).to_have_count(4)
    expect(page.locator("#panel .entry")).to_contain_text(["timeout expired", "release-42"])
    panel_button(page, "1 day ago").click()
    expect(page.locator(".card.suspect .name")).to_have_text(["nightly.copy_storefront"])
