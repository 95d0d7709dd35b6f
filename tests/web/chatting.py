"""What the tests of the Conversations screen share."""

from urllib.parse import urlencode

from playwright.sync_api import expect


def place(**route):
    """The path of one view of the screen."""
    return f"conversations#{urlencode(route)}"


def ready(page):
    """Wait until the screen is drawn and follows the relay."""
    expect(page.locator("body[data-ready][data-connection=live]")).to_be_attached()
    return page


def go(page, **route):
    page.evaluate("(hash) => { location.hash = hash; }", urlencode(route))


def box(page):
    return page.get_by_role("textbox", name="Message")


def write(page, text, button="Send"):
    box(page).fill(text)
    page.get_by_role("button", name=button, exact=True).click()


def texts(page):
    """The text of each message in the pane."""
    return page.locator(".message .rich")


def message(page, text):
    return page.locator(".message").filter(has=page.locator(".rich", has_text=text))


def confirm(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
