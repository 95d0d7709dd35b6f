"""Everything that differs between operating systems.

No other package uses `fcntl`, `psutil`, signal numbers or Unix sockets, so a port to another system
changes only this one. It imports nothing else of Brigade's, and the relay may use it too.
"""
