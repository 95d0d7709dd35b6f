"""What the system itself stores, in no file: on Windows, the PATH and policies too."""

import sys

if sys.platform == "win32":
    from brigade_mcp.local.system.windows import registry

STORES_PATH = sys.platform == "win32"
# Elsewhere a keyring may be locked, and wait for a password for ever.
KEYRING_ALWAYS_ANSWERS = sys.platform == "win32"


def user_path() -> list[str]:
    """The folders that the system puts on this user's PATH, as they are written."""
    if sys.platform == "win32":
        return registry.user_path()
    return []


def set_user_path(entries: list[str]) -> None:
    if sys.platform == "win32":
        registry.set_user_path(entries)
    else:
        raise OSError("Only a shell's profile sets the PATH on this system.")


def machine_policy(key: str, name: str) -> str:
    """A policy that an organisation has set for this machine, or an empty string."""
    if sys.platform == "win32":
        return registry.machine_policy(key, name)
    return ""
