"""A real headless Chromium, and pages in it that are signed in."""

import asyncio
import shutil
import tempfile
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from brigade_mcp.wire.ids import new_key
from tests.support import axe
from tests.support.processes import missing
from tests.support.visitor import new_invite, new_link

# This only keeps a broken test from hanging.
_PATIENCE_MS = 30_000
expect.set_options(timeout=_PATIENCE_MS)

# This name leads to loopback, but a browser treats it as any site on plain HTTP. No other resolves.
PLAIN_HOST = "relay.test"
_NAMES = f"MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--no-proxy-server",
    f"--host-resolver-rules={_NAMES}",
]


class Chromium:
    """The browser's process. Pages can be driven only inside `active`.

    Playwright's sync API leaves its event loop marked as running in this thread, which would make
    `asyncio.run` fail in every later test. So the mark is set only while a test uses the browser.
    """

    def __enter__(self):
        program = shutil.which("chromium")
        if not program:
            missing("chromium is not installed")
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._playwright = sync_playwright().start()
        self._loop = asyncio.get_running_loop()
        try:
            with self.active():
                self.browser = self._playwright.chromium.launch(
                    executable_path=program,
                    args=_ARGUMENTS,
                    env={"HOME": self._home.name, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
                )
        except BaseException:
            self._stop()
            raise
        return self

    @contextmanager
    def active(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    def __exit__(self, *_):
        with self.active():
            self.browser.close()
        self._stop()

    def _stop(self):
        with self.active():
            self._playwright.stop()
        self._home.cleanup()


def _api_of(who):
    return getattr(who, "api", who)


class Browsers:
    """Opens pages, each with its own cookies. It fails at its end if any logged an error.

    Chromium logs each violation of the content security policy, and each request that fails.
    """

    def __init__(self, chromium):
        self._chromium = chromium
        self._contexts = []
        self._allowed = []
        self.errors = []

    def __enter__(self):
        self._active = self._chromium.active()
        self._active.__enter__()
        return self

    def __exit__(self, kind, *_):
        try:
            # Closing cuts streams short, which is no fault of the page's.
            errors = list(self.errors)
            for context in self._contexts:
                context.close()
        finally:
            self._active.__exit__(None, None, None)
        unexpected = [text for text in errors if not any(part in text for part in self._allowed)]
        assert kind or not unexpected, "\n".join(unexpected)

    def allow(self, *parts):
        """Permit the errors that hold any of these texts."""
        self._allowed += parts

    def blank(self, width=1280, height=800, **options):
        """An empty page in a new browser. `options` are those of Playwright's `new_context`."""
        viewport = {"width": width, "height": height}
        context = self._chromium.browser.new_context(viewport=viewport, **options)
        self._contexts.append(context)
        context.set_default_timeout(_PATIENCE_MS)
        context.on("console", self._note_message)
        context.on("weberror", lambda event: self.errors.append(str(event.error)))
        return context.new_page()

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} ({message.location.get('url')})")

    def visit(self, url, **options):
        page = self.blank(**options)
        page.goto(url)
        return page

    def signed_in(self, who, path="team", *, url=None, **options):
        """A page of a member's, who is a `Person` or an `Api`. `url` is a proxy's."""
        api = _api_of(who)
        return self._enter(url or api.url, "sign-in", new_link(api), path, options)

    def browser_only(self, admin, name, path="team", *, role="member", url=None, **options):
        """A page of a new member, who has no other device."""
        api = _api_of(admin)
        return self._enter(url or api.url, "join", new_invite(api, name, role), path, options)

    def _enter(self, url, door, secret, path, options):
        """Make the call that the door's page would, which saves loading two pages."""
        page = self.blank(**options)
        response = page.request.post(
            f"{url}/{door}",
            data={"secret": secret, "attempt": new_key()},
            headers={"x-brigade-web": "1"},
        )
        assert response.ok, response.text()
        page.goto(f"{url}/{path}")
        return page


def check_accessibility(page):
    """Fail if axe-core finds a serious or critical violation in the page as it is now."""
    if not axe.SCRIPT.exists():
        missing("no copy of axe-core: `scripts/test --all` fetches one where npm is installed")
    page.evaluate(axe.SCRIPT.read_text())
    violations = page.evaluate("axe.run({preload: false}).then((result) => result.violations)")
    serious = [
        f"{violation['id']}: {node['html']}\n{node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert not serious, "\n\n".join(serious)
