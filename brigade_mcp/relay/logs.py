"""The relay's log: one JSON object a line, on stderr, with no message text and no secret."""

import json
import logging
import traceback
from datetime import UTC, datetime

from brigade_mcp.wire.secrets import redact


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        error = record.exc_info[1] if record.exc_info else None
        if error is not None:
            # An exception's text can quote the data that caused it, so only its kind and place
            # are kept.
            entry["error"] = type(error).__name__
            entry["where"] = [
                f"{frame.filename}:{frame.lineno}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return redact(json.dumps(entry))


def configure(level: str) -> None:
    """Log Brigade's own events from this level up, and those of its libraries from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("brigade_mcp").setLevel(level.upper())
