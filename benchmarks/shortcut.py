"""What the short-cut for sends gains over the ordinary way through the middleware."""

import sys

from benchmarks.throughput import alternate, sends_per_second
from tests.support.processes import ROOT

WITHOUT_SHORTCUT = f"""
import functools, sys
sys.path.insert(0, {str(ROOT)!r})
from brigade_mcp.relay.http import app
app.create_app = functools.partial(app.create_app, send_shortcut=False)
from brigade_mcp.cli.main import main
main()
"""


def measure():
    return alternate(
        ours=lambda: sends_per_second("sqlite"),
        theirs=lambda: sends_per_second("sqlite", [sys.executable, "-P", "-c", WITHOUT_SHORTCUT]),
        repeats=3,
    )
