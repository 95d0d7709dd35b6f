"""Making a child end with its parent, which Windows does through a job object."""

import ctypes
import sys

from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_EXTENDED_LIMITS = 9
_END_WHEN_CLOSED = 0x2000
# The child's own children, such as a browser, stay out of the job.
_SPARE_DESCENDANTS = 0x1000
_MAY_ASSIGN_AND_END = 0x0101


class _Limits(ctypes.Structure):
    """Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("most_processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
        ("counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def end_with_this_process(pid: int) -> None:
    """The job's only handle is never closed, so the system closes it when this process ends."""
    job = api.create_job(None, None)
    limits = _Limits(flags=_END_WHEN_CLOSED | _SPARE_DESCENDANTS)
    api.set_job_information(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
    api.assign_to_job(job, api.open_process(_MAY_ASSIGN_AND_END, False, pid))
