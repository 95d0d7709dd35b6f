"""Access control lists, which Windows has in place of a file's mode. They are handled as SDDL."""

import ctypes
import re
import sys
from ctypes.wintypes import DWORD, HANDLE, LPVOID, LPWSTR
from functools import cache
from pathlib import Path

from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_THIS_PROCESS = -1
_TOKEN_QUERY = 8
_TOKEN_USER = 1
_SDDL_REVISION = 1
_THE_LIST = 4
_INHERITING_NOTHING = 0x8000_0000
_LARGEST_DESCRIPTOR = 65_536
# The system, its administrators and a file's owner can take any file, as root can.
_TRUSTED = {"SY", "BA", "LA", "OW", "CO"}
_ALLOWING_ENTRY = re.compile(r"\(A;[^)]*;([^;)]+)\)")


def _taken_text(text: LPWSTR) -> str:
    value = text.value or ""
    api.free(text)
    return value


@cache
def _own_sid() -> str:
    """The id of the user whom this process runs as."""
    token = HANDLE()
    api.open_process_token(_THIS_PROCESS, _TOKEN_QUERY, ctypes.byref(token))
    user = ctypes.create_string_buffer(256)
    try:
        api.get_token_information(token, _TOKEN_USER, user, len(user), ctypes.byref(DWORD()))
    finally:
        api.close_handle(token)
    text = LPWSTR()
    api.sid_to_text(LPVOID.from_buffer(user), ctypes.byref(text))
    return _taken_text(text)


def keep_private(path: Path) -> None:
    """Let only this user and the system in. What is later made in a folder inherits that."""
    inheritance = "OICI" if path.is_dir() else ""
    entries = [f"(A;{inheritance};FA;;;{who})" for who in (_own_sid(), "SY")]
    descriptor = LPVOID()
    api.text_to_descriptor("D:P" + "".join(entries), _SDDL_REVISION, ctypes.byref(descriptor), None)
    try:
        api.set_file_security(str(path), _THE_LIST | _INHERITING_NOTHING, descriptor)
    finally:
        api.free(descriptor)


def is_private(path: Path) -> bool:
    """Whether the list lets no other ordinary user in."""
    descriptor = ctypes.create_string_buffer(_LARGEST_DESCRIPTOR)
    api.get_file_security(str(path), _THE_LIST, descriptor, len(descriptor), ctypes.byref(DWORD()))
    text = LPWSTR()
    api.descriptor_to_text(descriptor, _SDDL_REVISION, _THE_LIST, ctypes.byref(text), None)
    allowed = set(_ALLOWING_ENTRY.findall(_taken_text(text)))
    # A file with no list at all is open to everyone.
    return bool(allowed) and allowed <= {_own_sid(), *_TRUSTED}
