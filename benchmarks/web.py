"""How soon each screen of the web app is usable, and how soon it shows a new message.

The team has 500 members and 100,000 messages. Headless Chromium runs on the relay's machine.
"""

import statistics
import time

from benchmarks import web_team
from benchmarks.common import brigade
from tests.support.browser import Browsers, Chromium

MEMBERS = 500
MESSAGES = 100_000
LOADS = 7
SENDS = 30
# The browser's work on one step, such as marking a message read, ends within this pause.
PAUSE_MS = 400

LONG_THREAD = web_team.message_id(1)
THREAD = f"conversations#thread={LONG_THREAD}"
CHANNEL = "conversations#channel=general"
SCREENS = {
    "team": "team",
    "conversations": "conversations",
    "thread": THREAD,
    "channel": CHANNEL,
    "new_message": "conversations#to=",
    "search": "conversations#search=word1",
    "held": "conversations#held=",
    "board": "board",
    "account": "account",
    "admin_members": "admin#members",
    "admin_tokens": "admin#tokens",
    "admin_activity": "admin#activity",
    "admin_stuck": "admin#stuck",
    "admin_audit": "admin#audit",
}

# `painted(test)` resolves after the frame in which the test first holds, with the Unix time in ms.
# A screen marks its body as ready once it has drawn its first data.
WATCH = """
window.painted = (test) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!test()) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true });
});
window.usable = painted(() => document.body?.hasAttribute("data-ready"));
"""
WATCH_FOR_TEXT = """([selector, text]) => {
  window.shown = painted(() => document.querySelector(selector).textContent.includes(text));
}"""


def _spread(milliseconds):
    return {"median_ms": statistics.median(milliseconds), "worst_ms": max(milliseconds)}


def _load(page, url):
    """The time from the start of a navigation until the screen's data is on it."""
    page.goto("about:blank")
    page.wait_for_timeout(PAUSE_MS)
    page.goto(url, wait_until="commit")
    return page.evaluate("usable.then((at) => at - performance.timeOrigin)")


def _show(page, selector, send):
    """The times from the start of a send until the element shows its text."""
    times = []
    for number in range(SENDS):
        page.wait_for_timeout(PAUSE_MS)
        text = f"news {number} for {selector}."
        page.evaluate(WATCH_FOR_TEXT, [selector, text])
        started = time.time() * 1000
        send(text)
        times.append(page.evaluate("shown") - started)
    return _spread(times)


def measure(setup="sqlite", members=MEMBERS, messages=MESSAGES):
    with brigade(setup) as team:
        sessions = web_team.populate(team, members, messages)
        latest = team.alice.api.record(LONG_THREAD)
        (peer,) = {latest["from_session_id"], latest["to"]} - {sessions[0].id}
        sender = next(session for session in sessions if session.id == peer)
        url = team.relay.url

        def reply(text):
            sender.send("@alice", text, reply_to=LONG_THREAD, for_person=True)

        with Chromium() as chromium, Browsers(chromium) as browsers:
            page = browsers.signed_in(team.alice, "account")
            page.add_init_script(WATCH)
            # The first load of a screen also fetches those of its scripts that are new.
            usable = {
                name: _spread([_load(page, f"{url}/{path}") for _ in range(LOADS)])
                for name, path in SCREENS.items()
            }
            _load(page, f"{url}/{THREAD}")
            shown = {"thread": _show(page, ".messages", reply)}
            shown["list"] = _show(page, "#threads", lambda text: sender.send("@alice", text))
            _load(page, f"{url}/{CHANNEL}")
            shown["channel"] = _show(page, "#pane", lambda text: sender.send("#general", text))
    return {"usable": usable, "new_message": shown}


def measure_postgres():
    return measure("postgres")
