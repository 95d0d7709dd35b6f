from brigade_mcp.client.files import SavedFile
from brigade_mcp.client.message import Message, NoAnswer, Pong
from brigade_mcp.client.task_calls import Unfinished
from brigade_mcp.client.team import Team
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.away import Waiting, WaitingMail
from brigade_mcp.wire.channels import Channel, Channels
from brigade_mcp.wire.edits import Claim, Claimed, Claims, Overlap, Overlaps
from brigade_mcp.wire.errors import (
    BrigadeError,
    Conflict,
    InvalidInput,
    LoopDetected,
    NotFound,
    RateLimited,
    TooLarge,
    Unauthenticated,
    Unauthorized,
    Unavailable,
)
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.messages import Author, History, Recipient, Record, Sent
from brigade_mcp.wire.pins import Pin, PinMark, Pins
from brigade_mcp.wire.search import Match, Matches
from brigade_mcp.wire.sessions import Session
from brigade_mcp.wire.tasks import Task, TaskMark, Tasks

__version__: str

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
