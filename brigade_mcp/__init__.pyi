from brigade_mcp.client.message import Message, NoAnswer, Pong
from brigade_mcp.client.team import Team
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
from brigade_mcp.wire.messages import History, Recipient, Record, Sent
from brigade_mcp.wire.sessions import Session

__version__: str

__all__ = [
    "BrigadeError",
    "Conflict",
    "History",
    "InvalidInput",
    "LoopDetected",
    "Message",
    "NoAnswer",
    "NotFound",
    "Pong",
    "RateLimited",
    "Recipient",
    "Record",
    "Sent",
    "Session",
    "Team",
    "TooLarge",
    "Unauthenticated",
    "Unauthorized",
    "Unavailable",
    "__version__",
]
