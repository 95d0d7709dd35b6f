"""Everything that differs between operating systems.

No other package uses `fcntl`, `psutil`, signal numbers, Unix sockets or the Windows API. Other code
imports the modules of this folder, which choose between `posix` and `windows`. The relay may use
them too.
"""
