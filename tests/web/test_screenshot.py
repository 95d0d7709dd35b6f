"""The README's screenshot of the web app. `scripts/screenshot` runs this, and keeps the result."""

import os
from contextlib import ExitStack

from playwright.sync_api import expect

from tests.support.processes import ROOT
from tests.support.screens import ready
from tests.support.team import Person

LARGEST_BYTES = 150_000


def test_the_demo_fills_the_team_screen(browsers, tmp_path, closing):
    demo = Person(tmp_path / "visitor", closing(ExitStack())).spawn("demo", "--web", "--no-open")
    page = ready(browsers.visit(demo.stdout.readline().strip(), width=1180, height=660))
    for text in ("Busy", "Idle", "Blocked", "cart/totals.py", "ships on Thursday"):
        expect(page.get_by_role("main")).to_contain_text(text)

    picture = page.screenshot()
    page.close()
    assert len(picture) < LARGEST_BYTES
    if os.environ.get("BRIGADE_TEST_PICTURE"):
        (ROOT / os.environ["BRIGADE_TEST_PICTURE"]).write_bytes(picture)
