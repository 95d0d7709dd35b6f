"""axe-core, which checks a page's accessibility."""

from tests.support import npm

VERSION = "4.14.1"
FOLDER = npm.CACHE / f"axe-core-{VERSION}"
SCRIPT = FOLDER / "node_modules" / "axe-core" / "axe.min.js"


def fetch():
    npm.install(f"axe-core@{VERSION}", FOLDER)
