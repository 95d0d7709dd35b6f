"""What the code for either system raises."""


class NotRegular(Exception):
    """The path leads to a folder, a pipe, a socket, a device or a link."""
