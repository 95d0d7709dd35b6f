from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.edits import Claimed, Claims, ClaimsQuery, NewClaims, Unclaim
from brigade_mcp.wire.messages import Changed


def claim(tx: Batch, caller: Caller, request: NewClaims) -> Claimed:
    raise NotImplementedError


def release(tx: Batch, caller: Caller, request: Unclaim) -> Changed:
    raise NotImplementedError


def list_claims(tx: Tx, caller: Caller, request: ClaimsQuery) -> Claims:
    raise NotImplementedError
