"""Brigade: messaging between the Claude Code sessions of different people.

The Python API is what this module and `brigade_mcp.bridge` name in `__all__`. Every other module is
internal.

The launcher and the status line import this module too, the launcher on a Python as old as 3.8. So
it imports nothing itself, and each name is loaded when it is first used. Type checkers and editors
read the names from `__init__.pyi`.
"""

__version__ = "0.2.1"

__all__ = [
    "Author",
    "BrigadeError",
    "Channel",
    "Channels",
    "Claim",
    "Claimed",
    "Claims",
    "Conflict",
    "FileInfo",
    "History",
    "InvalidInput",
    "LoopDetected",
    "Match",
    "Matches",
    "Me",
    "Message",
    "NoAnswer",
    "NotFound",
    "Overlap",
    "Overlaps",
    "Pin",
    "PinMark",
    "Pins",
    "Pong",
    "RateLimited",
    "Recipient",
    "Record",
    "SavedFile",
    "Sent",
    "Session",
    "Task",
    "TaskMark",
    "Tasks",
    "Team",
    "TooLarge",
    "Unauthenticated",
    "Unauthorized",
    "Unavailable",
    "Unfinished",
    "Waiting",
    "WaitingMail",
    "__version__",
]

_MODULES = (
    "brigade_mcp.wire.errors",
    "brigade_mcp.wire.sessions",
    "brigade_mcp.wire.messages",
    "brigade_mcp.wire.channels",
    "brigade_mcp.wire.files",
    "brigade_mcp.wire.pins",
    "brigade_mcp.wire.search",
    "brigade_mcp.wire.tasks",
    "brigade_mcp.wire.edits",
    "brigade_mcp.wire.admin",
    "brigade_mcp.wire.away",
    "brigade_mcp.client.files",
    "brigade_mcp.client.message",
    "brigade_mcp.client.task_calls",
    "brigade_mcp.client.team",
)


def __getattr__(name):
    if name in __all__:
        from importlib import import_module

        for module in map(import_module, _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__():
    return sorted({*globals(), *__all__})
