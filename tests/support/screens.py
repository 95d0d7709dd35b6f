"""What the tests of the Team, Board, Admin and account screens share."""

from playwright.sync_api import expect

from brigade_mcp.wire.ids import digest, new_key
from tests.support.team import UNLIMITED

# With so slow a heartbeat, whatever a page learns was pushed to it.
PUSH_ONLY = {**UNLIMITED, "lease_seconds": 3600, "heartbeat_seconds": 1200}


def ready(page):
    """Wait until the screen has drawn its first data and is connected, and return the page."""
    page.wait_for_selector("body[data-ready][data-connection=live]", state="attached")
    return page


def dialog_of(page):
    """The dialog on top."""
    return page.locator("dialog[open]").last


def press(within, name):
    """Wait until a button could be clicked, and press it by keyboard.

    A click is lost if a live update draws the button anew between its two halves.
    """
    button = within.get_by_role("button", name=name, exact=True)
    button.click(trial=True)
    button.press("Enter")


def submit(page, name):
    """Press a button of the dialog on top, and wait until that dialog has gone."""
    dialog = dialog_of(page).element_handle()
    press(dialog_of(page), name)
    dialog.wait_for_element_state("hidden")


def row(page, table, text):
    return page.get_by_role("table", name=table).get_by_role("row").filter(has_text=text)


def expect_problem(page, text):
    expect(dialog_of(page).get_by_role("alert").filter(has_text=text)).to_be_visible()


def pin(api, body, to="#general"):
    return api(
        "POST", "/v1/messages", idempotency_key=new_key(), to=to, body=body, pin_seconds=3600
    )


def share_edits(session, *paths):
    repo = session.fields["repo"]
    fields = {"repo_key": digest(repo)[:32], "repo": repo, "branch": session.fields.get("branch")}
    session.api("PUT", f"{session.path}/edits", epoch=1, paths=paths, **fields)


def claim(session, path, reason):
    repo = session.fields["repo"]
    fields = {"repo_key": digest(repo)[:32], "repo": repo, "from_session_id": session.id}
    session.api("POST", "/v1/claims", paths=[path], reason=reason, **fields)


def add_task(api, title, **fields):
    """Put a task on the board, and return its id."""
    return api("POST", "/v1/tasks", idempotency_key=new_key(), title=title, **fields)["task_id"]


def step(api, task_id, name, **fields):
    return api("POST", f"/v1/tasks/{task_id}/{name}", idempotency_key=new_key(), **fields)
