"""The functions of Windows that Python does not wrap. The launcher needs some, so no library."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR, UINT, WPARAM
from typing import Any

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)


class Overlapped(ctypes.Structure):
    """Windows' OVERLAPPED, which here only says where in a file a lock starts."""

    _fields_ = (
        ("internal", LPVOID),
        ("internal_high", LPVOID),
        ("offset", DWORD),
        ("offset_high", DWORD),
        ("event", HANDLE),
    )


def _checked(function: Any, *argument_types: object, result: object = BOOL) -> Callable[..., int]:
    """Declare a function whose result is zero when it fails, so that it raises OSError instead."""
    function.argtypes = argument_types
    function.restype = result

    def call(*arguments: object) -> int:
        value: int = function(*arguments)
        if not value:
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    return call


lock_file = _checked(_kernel.LockFileEx, HANDLE, DWORD, DWORD, DWORD, DWORD, LPVOID)
get_console_mode = _checked(_kernel.GetConsoleMode, HANDLE, LPVOID)
get_final_path = _checked(
    _kernel.GetFinalPathNameByHandleW, HANDLE, LPWSTR, DWORD, DWORD, result=DWORD
)
open_process_token = _checked(_security.OpenProcessToken, HANDLE, DWORD, LPVOID)
get_token_information = _checked(
    _security.GetTokenInformation, HANDLE, DWORD, LPVOID, DWORD, LPVOID
)
sid_to_text = _checked(_security.ConvertSidToStringSidW, LPVOID, LPVOID)
text_to_descriptor = _checked(
    _security.ConvertStringSecurityDescriptorToSecurityDescriptorW, LPCWSTR, DWORD, LPVOID, LPVOID
)
descriptor_to_text = _checked(
    _security.ConvertSecurityDescriptorToStringSecurityDescriptorW,
    *(LPVOID, DWORD, DWORD, LPVOID, LPVOID),
)
set_file_security = _checked(_security.SetFileSecurityW, LPCWSTR, DWORD, LPVOID)
get_file_security = _checked(_security.GetFileSecurityW, LPCWSTR, DWORD, LPVOID, DWORD, LPVOID)
open_process = _checked(_kernel.OpenProcess, DWORD, BOOL, DWORD, result=HANDLE)
create_job = _checked(_kernel.CreateJobObjectW, LPVOID, LPCWSTR, result=HANDLE)
set_job_information = _checked(_kernel.SetInformationJobObject, HANDLE, DWORD, LPVOID, DWORD)
assign_to_job = _checked(_kernel.AssignProcessToJobObject, HANDLE, HANDLE)
close_handle = _checked(_kernel.CloseHandle, HANDLE)


def free(memory: object) -> None:
    """Give back what a function of Windows has allocated for its result."""
    _kernel.LocalFree(memory)


def send_to_all_windows(message: int, text: str, *, milliseconds: int) -> None:
    """Send a message to each window, and skip any that hangs."""
    every_window = 0xFFFF
    skip_if_hung = 2
    # Loading this library makes Windows treat the process as a graphical one, so it is put off.
    send = ctypes.WinDLL("user32").SendMessageTimeoutW
    send.argtypes = (HANDLE, UINT, WPARAM, LPCWSTR, UINT, UINT, LPVOID)
    send(every_window, message, 0, text, skip_if_hung, milliseconds, None)
