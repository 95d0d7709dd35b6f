"""TeamClaim."""

from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from pydantic import Field

from brigade_mcp.client.claims import Checkout, missing_paths
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server import claim_rows, work_receipts
from brigade_mcp.server.admission import Admission
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.tasks import introduce
from brigade_mcp.server.tool import Call, Listing, Result, Tool
from brigade_mcp.wire import api, features
from brigade_mcp.wire.edits import Claimed, ClaimsQuery, OverlapsQuery
from brigade_mcp.wire.errors import InvalidInput

_LISTING = Listing(
    title="Reserve files",
    description=(
        "Reserve files before a long or wide change: a teammate's session then asks its user "
        "before it edits one. Returns `conflicts` with others' claims and unmerged edits. "
        "With no paths, lists this repository's claims and overlapping edits."
    ),
    read_only=False,
    idempotent=True,
)

_NOTHING_RELEASED = (
    "No claim matched. List them: your user's other claims end only if `paths` names them."
)


class ClaimArguments(Arguments):
    """The arguments of TeamClaim."""

    paths: list[str] | None = Field(
        None, description="Files, folders or globs, from the repository's root."
    )
    reason: str | None = Field(None, description="One line for teammates.")
    minutes: Annotated[int, Field(ge=1)] | None = Field(
        None, description="Default: while this session works."
    )
    release: bool | None = Field(None, description="End those on paths, or all this session's.")
    cursor: str | None = Field(None, description="To list more: the last result's `next`.")


def claim_tool(supervisor: Supervisor) -> Tool[Any]:
    return Tool(
        name="TeamClaim",
        arguments=ClaimArguments,
        run=partial(use_claims, supervisor),
        listing=_LISTING,
    )


def _check(arguments: ClaimArguments) -> None:
    is_claiming = arguments.paths and not arguments.release
    if (arguments.reason or arguments.minutes) and not is_claiming:
        raise InvalidInput("`reason` and `minutes` go with `paths` to claim. Nothing was done.")
    if arguments.cursor and (arguments.paths or arguments.release):
        raise InvalidInput("`cursor` is only for listing. Nothing was done.")


async def use_claims(supervisor: Supervisor, arguments: ClaimArguments, call: Call) -> Result:
    _check(arguments)
    pump = await supervisor.current()
    caller = pump.host.identify_caller(call.meta)
    checkout = await to_thread.run_sync(Checkout.require, pump.host.state.folder)
    me = await introduce(pump, features.EDITS)
    admission = partial(Admission, pump, caller, member=me.member, command="brigade claim")
    if arguments.release:
        return await _release(pump, checkout, arguments.paths or None)
    if arguments.paths:
        claimed = await _claim(pump, checkout, arguments.paths, arguments)
        missing = await to_thread.run_sync(missing_paths, checkout.root, claimed)
        return claim_rows.claimed_result(claimed, admission(), missing=missing)

    query = ClaimsQuery(repo_key=checkout.key, after=arguments.cursor or None)
    page = await pump.client.call(api.CLAIMS, query)
    overlaps = None
    if not arguments.cursor:
        overlaps = await pump.client.call(api.OVERLAPS, OverlapsQuery(repo_key=checkout.key))
    return claim_rows.list_result(page, overlaps, admission())


async def _claim(
    pump: Pump, checkout: Checkout, paths: list[str], arguments: ClaimArguments
) -> Claimed:
    prepare = partial(
        checkout.claim,
        paths,
        start=checkout.root,
        reason=arguments.reason,
        minutes=arguments.minutes,
    )
    request = await to_thread.run_sync(prepare)
    request.from_session_id = pump.identity.session_id
    claimed = await pump.client.call(api.CLAIM, request)
    pump.attention.tell(work_receipts.about_claim(claimed))
    return claimed


async def _release(pump: Pump, checkout: Checkout, paths: list[str] | None) -> Result:
    request = await to_thread.run_sync(partial(checkout.release, paths, start=checkout.root))
    if paths is None:
        # The user's other sessions may still need what they have claimed.
        request.session_id = pump.identity.session_id
    released = await pump.client.call(api.UNCLAIM, request)
    if not released.count:
        return {"released": 0, "note": _NOTHING_RELEASED}
    pump.attention.tell(work_receipts.about_release(released.count))
    return {"released": released.count}
