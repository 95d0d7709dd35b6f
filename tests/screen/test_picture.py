"""The scene in the README's picture. `scripts/picture` runs it, and keeps the result."""

import io
import os
import re

import pytest
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from tests.support.model import brigade_tool, news
from tests.support.processes import ROOT

pytestmark = [pytest.mark.host, pytest.mark.slow]

COLUMNS = 74
ROWS = 24
COMMON_GLYPHS = str.maketrans("⎿⏸", "└‖")  # Few fonts have the first two.
QUESTION = "Has the tenant_id migration landed?"
ANSWER = "Yes, it is on main. Rebase before you deploy."


def alices_model(request):
    if ANSWER in news(request):
        return "Bob's session says that it is on main, and to rebase first."
    return brigade_tool("TeamAsk", to="@bob", body=QUESTION) if request.get("tools") else "Ask Bob"


def bobs_model(request):
    if QUESTION in news(request) and request.get("tools"):
        question = re.findall(r"msg_\w+", news(request))[-1]
        return brigade_tool("TeamSendMessage", reply_to=question, body=ANSWER)
    return "I told Alice that it has landed."


def side_by_side(screens):
    """An SVG picture of the screens, which loads no font or anything else from outside."""
    panels = []
    for title, screen in screens.items():
        drawn = screen.text(styled=True).rstrip("\n").translate(COMMON_GLYPHS)
        text = Text.from_ansi(drawn, no_wrap=True)
        panels.append(Panel(text, title=title, width=COLUMNS + 4))
    grid = Table.grid()
    grid.add_row(*panels)
    console = Console(record=True, width=2 * (COLUMNS + 4), file=io.StringIO())
    console.print(grid)
    picture = console.export_svg(title="Two real terminals, with a scripted model", unique_id="t")
    picture = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", picture, flags=re.DOTALL)
    return picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")


def test_a_question_and_its_answer_show_in_both_terminals(start_team, terminal):
    team = start_team(team="acme")
    options = {"allow": ["mcp__plugin_brigade_team"], "columns": COLUMNS, "rows": ROWS}
    bob = terminal(team.joined("bob"), bobs_model, folder="payments", **options)
    bob.wait_to_show("acme · 1 online")
    alice = terminal(team.alice, alices_model, folder="shop", **options)
    alice.wait_to_show("acme · 2 online")

    alice.type("Ask Bob whether the migration has landed.")

    alice.wait_to_show("and to rebase first.")
    alice.wait_to_show("Brigade: Question to bob/payments")
    bob.wait_to_show("I told Alice that it has landed.")
    bob.wait_to_show("Brigade: Message to alice/shop")
    bob.wait_to_show("acme · 2 online")
    picture = side_by_side({"Alice": alice, "Bob": bob})
    assert "tenant_id" in picture
    if os.environ.get("BRIGADE_TEST_PICTURE"):
        (ROOT / os.environ["BRIGADE_TEST_PICTURE"]).write_text(picture)
