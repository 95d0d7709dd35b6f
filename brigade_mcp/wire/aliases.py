"""Aliases: other names, such as git emails, by which a member can be addressed."""

from brigade_mcp.wire.model import Model, Word


class Alias(Model):
    """A request to give a member an alias, or to take it away."""

    member: Word
    alias: Word
    remove: bool = False
