from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.edits import Edits, EditsQuery, Overlaps, SharedEdits, Touch
from brigade_mcp.wire.model import Empty


def share(tx: Batch, caller: Caller, request: SharedEdits) -> Empty:
    raise NotImplementedError


def touch(tx: Batch, caller: Caller, request: Touch) -> Empty:
    raise NotImplementedError


def differences(tx: Tx, caller: Caller, request: EditsQuery) -> Edits:
    raise NotImplementedError


def overlaps(tx: Tx, caller: Caller, request: Empty) -> Overlaps:
    raise NotImplementedError
