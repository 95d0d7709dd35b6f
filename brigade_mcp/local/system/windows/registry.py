"""What Windows keeps in its registry: the user's PATH, and an organisation's policies."""

import sys
import winreg

from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_ENVIRONMENT = "Environment"
_PATH = "Path"
_SETTING_CHANGED = 0x1A


def machine_policy(key: str, name: str) -> str:
    """A value under HKLM\\SOFTWARE\\Policies, or an empty string."""
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, f"SOFTWARE\\Policies\\{key}") as policies:
            return str(winreg.QueryValueEx(policies, name)[0])
    except OSError:
        return ""


def _stored_path() -> tuple[str, int]:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _ENVIRONMENT) as variables:
            value, kind = winreg.QueryValueEx(variables, _PATH)
    except FileNotFoundError:
        return "", winreg.REG_EXPAND_SZ
    return value, kind


def user_path() -> list[str]:
    """The entries of the user's own PATH as they are written, with any %VARIABLE% in them."""
    value, _ = _stored_path()
    return value.split(";") if value else []


def set_user_path(entries: list[str]) -> None:
    _, kind = _stored_path()
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _ENVIRONMENT) as variables:
        if entries:
            winreg.SetValueEx(variables, _PATH, 0, kind, ";".join(entries))
        else:
            winreg.DeleteValue(variables, _PATH)
    # Explorer gives a new terminal its variables, and reads them again only when it is told to.
    api.send_to_all_windows(_SETTING_CHANGED, _ENVIRONMENT, milliseconds=1000)
