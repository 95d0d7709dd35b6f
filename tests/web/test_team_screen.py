"""The Team screen, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.screens import (
    PUSH_ONLY,
    claim,
    dialog_of,
    expect_problem,
    pin,
    press,
    ready,
    share_edits,
    submit,
)


@pytest.fixture
def alice(start_team):
    return start_team(**PUSH_ONLY).alice.api


def card(page, title):
    return page.get_by_role("article").filter(has=page.get_by_role("heading", name=title))


def test_sessions_come_change_and_go_by_person_and_by_repository(alice, browsers):
    page = ready(browsers.signed_in(alice))
    expect(page.get_by_text("No session is online")).to_be_visible()
    bob = alice.add("bob")
    expect(page.get_by_role("region", name="Without a session")).to_contain_text("bob")

    shop = bob.session("shop", repo="shop", branch="cart", status="Adding totals", busy=True)
    bob.session("docs", repo="docs")
    alice.add("carol").session("shop", repo="shop", branch="refunds", blocked="approval")
    rows = card(page, "bob").get_by_role("listitem")
    expect(rows).to_have_text(["Idledocs", "BusyshopcartAdding totals"])
    expect(card(page, "carol")).to_contain_text("It is waiting for its user's approval.")
    expect(page.locator("#summary")).to_have_text("2 people online1 busy1 idle1 blocked")

    link = page.get_by_role("link", name="Write to bob's session shop")
    assert link.get_attribute("href").endswith(f"conversations#to={shop.id}")
    link.focus()
    shop.report(busy=False, status="Done")
    expect(rows.last).to_have_text("IdleshopcartDone")
    expect(link).to_be_focused()

    press(page, "By repository")
    in_shop = card(page, "shop").get_by_role("listitem")
    expect(in_shop).to_contain_text(["bob", "carol"])
    page.reload()
    expect(in_shop).to_contain_text(["bob", "carol"])
    shop.leave()
    expect(in_shop).to_have_count(1)

    page.get_by_role("searchbox").fill("BLOCKED refunds")
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text(["shop"])
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_pins_overlaps_and_claims_are_live_and_a_mute_hides_their_text(alice, browsers):
    bob = alice.add("bob")
    bobs = bob.session(repo="shop", branch="cart", status="Adding totals")
    carol = alice.add("carol")
    page = ready(browsers.signed_in(carol))
    main = page.get_by_role("main")

    share_edits(bobs, "cart/totals.py", "cart/only_bobs.py")
    share_edits(carol.session(repo="shop", branch="refunds"), "cart/totals.py")
    overlaps = page.get_by_role("region", name="Overlapping edits")
    expect(overlaps).to_contain_text("cart/totals.py in shopbob on cart")
    expect(overlaps).to_contain_text("carol on refunds")
    expect(overlaps).not_to_contain_text("only_bobs")
    claim(bobs, "checkout/**", "Rewriting it")
    expect(page.get_by_role("region", name="Claimed paths")).to_contain_text("bob: Rewriting it")
    pin(bob, "Deploys are frozen.")
    pins = page.get_by_role("region", name="Pins")
    expect(pins).to_contain_text("Deploys are frozen.")
    expect(pins.get_by_role("button", name="Lift")).to_have_count(0)

    browsers.allow("400")
    press(page, "Pin a notice")
    dialog_of(page).get_by_label("Notice").fill("x" * 1001)
    press(dialog_of(page), "Pin")
    expect_problem(page, "the limit is 1000")
    dialog_of(page).get_by_label("Notice").fill("Staging is down.")
    dialog_of(page).get_by_label("For").select_option("shop")
    submit(page, "Pin")
    assert alice("GET", "/v1/pins")["pins"][-1]["scope"] == "repo:shop"
    press(pins, "Lift carol's pin for shop")
    submit(page, "Lift")
    expect(pins).not_to_contain_text("Staging")
    expect(pins.get_by_role("heading")).to_be_focused()

    carol("PUT", "/v1/mutes/bob", muted=True)
    for text in ("Adding totals", "cart/totals.py", "Rewriting it"):
        expect(main).not_to_contain_text(text)
    expect(card(page, "bob")).to_contain_text("Hidden")


def test_a_long_roster_is_shown_a_page_at_a_time_and_filtered_whole(alice, browsers):
    for number in range(35):
        alice.session(repo=f"repo{number}")
    page = ready(browsers.signed_in(alice))
    rows = card(page, "alice").get_by_role("listitem")
    expect(rows).to_have_count(30)
    page.get_by_role("searchbox").fill("repo34")
    expect(rows).to_have_count(1)
    page.get_by_role("searchbox").fill("")
    press(page, "Show more (5 left)")
    expect(rows).to_have_count(35)
