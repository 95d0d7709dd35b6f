"""Run each fuzzer in turn, and print its executions, its CPU time and what it found."""

import argparse
import re
import resource
import shutil
import subprocess
import sys

from tests.fuzz import NAMES
from tests.support.processes import ROOT


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, seconds):
    """Whether the fuzzer ran to its end and found nothing. Its corpus is kept for the next run."""
    folder = ROOT / ".fuzz" / name
    shutil.rmtree(folder / "finds", ignore_errors=True)
    (folder / "finds").mkdir(parents=True)
    cpu_before = cpu_seconds_of_children()
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "tests.fuzz.engine", name, str(seconds), folder]
        code = subprocess.call(command, cwd=ROOT, stdout=log, stderr=log)
    cpu = cpu_seconds_of_children() - cpu_before
    counted = re.search(r"executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
    if code or not counted:
        print(f"{name}: stopped early. See {folder / 'log'}", flush=True)
        return False
    finds = sorted((folder / "finds").iterdir())
    summary = f"{name}: {int(counted[1]):,} executions, {cpu:.0f} s of CPU, {len(finds)} find(s)"
    print(summary, *finds, sep="\n  ", flush=True)
    return not finds


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(NAMES)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each fuzzer; default: 600")
    options = parser.parse_args()
    for name in options.names:
        if name not in NAMES:
            parser.error(f"No fuzzer is called {name}. There are: {', '.join(NAMES)}.")
    if options.seconds < 1:
        parser.error("--seconds must be at least 1.")
    results = [fuzz(name, options.seconds) for name in options.names or NAMES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
