"""What the Python client raises.

These stand apart from `wire.errors` so that a caller need not import pydantic.
"""


class BridgeError(Exception):
    """Base of the client's errors."""


class BadRequest(BridgeError, ValueError):
    """The request cannot be sent as it is."""


class CompletionFailed(BridgeError):
    """The monitor reported a failure, or its response could not be read."""


class CompletionTimeout(BridgeError, TimeoutError):
    """No response came in time. The request has been withdrawn."""


class UnsafeFolder(BridgeError, PermissionError):
    """Someone else could put requests or responses into the bridge's folder."""
