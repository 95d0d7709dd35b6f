"""Questions about all of this machine's processes, which only the installer asks."""

import os
from collections.abc import Collection
from pathlib import Path


def ancestor_pids() -> list[int]:
    """The ids of this process's parent, of that one's parent, and so on."""
    import psutil

    try:
        return [process.pid for process in psutil.Process().parents()]
    except psutil.Error:
        return []


def folders_in_use(folders: Collection[Path]) -> set[Path]:
    """Those of the folders that hold the program or the script of another process."""
    import psutil

    used = set()
    for process in psutil.process_iter(["cmdline"]):
        if process.pid == os.getpid():
            continue
        for word in process.info["cmdline"] or []:
            used |= {folder for folder in folders if word.startswith(f"{folder}{os.sep}")}
    return used
