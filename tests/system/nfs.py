"""Makes `flock` behave as Linux's NFS client does, which turns it into a byte-range lock.

The system itself then refuses a lock that the file's open mode does not allow. Run as a program,
this starts Brigade with the change in force.
"""

import fcntl
import os
import runpy
import struct
import sys

_LOCK_TYPES = {
    fcntl.LOCK_SH: fcntl.F_RDLCK,
    fcntl.LOCK_EX: fcntl.F_WRLCK,
    fcntl.LOCK_UN: fcntl.F_UNLCK,
}


def flock(file, operation):
    command = fcntl.F_OFD_SETLK if operation & fcntl.LOCK_NB else fcntl.F_OFD_SETLKW
    lock_type = _LOCK_TYPES[operation & ~fcntl.LOCK_NB]
    whole_file = struct.pack("hhqqi4x", lock_type, os.SEEK_SET, 0, 0, 0)
    fcntl.fcntl(file, command, whole_file)


if __name__ == "__main__":
    fcntl.flock = flock
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
