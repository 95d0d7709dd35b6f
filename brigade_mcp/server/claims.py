"""TeamClaim."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from anyio import to_thread
from pydantic import Field

from brigade_mcp.pump.details import utc_time
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.admission import Admission
from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.tasks import introduce
from brigade_mcp.server.tool import Call, Listing, Result, Tool
from brigade_mcp.wire import api, features
from brigade_mcp.wire.edits import Claim, Claimed, Claims, ClaimsQuery, Overlap, Overlaps
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold

if TYPE_CHECKING:
    from brigade_mcp.client.claims import Checkout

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

_OVERLAPS_SHOWN = 50
_ABOUT_CONFLICTS = (
    "The claim is made, but others work on some of these paths. Tell your user before you edit "
    "them. TeamSendMessage reaches each session_id."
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
    release: bool | None = Field(None, description="End your claims on paths, or all of them.")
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
    # Most sessions never claim, so they do not wait for this import as they start.
    from brigade_mcp.client.claims import Checkout

    _check(arguments)
    pump = await supervisor.current()
    caller = pump.host.identify_caller(call.meta)
    checkout = await to_thread.run_sync(Checkout.require, pump.host.state.folder)
    me = await introduce(pump, features.EDITS)
    admission = partial(Admission, pump, caller, member=me.member, command="brigade claim")
    if arguments.release:
        prepare = partial(checkout.release, arguments.paths or None, start=checkout.root)
        released = await pump.client.call(api.UNCLAIM, await to_thread.run_sync(prepare))
        return {"released": released.count}
    if arguments.paths:
        claimed = await _claim(pump, checkout, arguments.paths, arguments)
        return _claimed_result(claimed, admission())

    query = ClaimsQuery(repo_key=checkout.key, after=arguments.cursor or None)
    page = await pump.client.call(api.CLAIMS, query)
    overlaps = await pump.client.call(api.OVERLAPS, Empty())
    return _list_result(page, overlaps, admission(), repo=checkout.name)


async def _claim(
    pump: Pump, checkout: "Checkout", paths: list[str], arguments: ClaimArguments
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
    return await pump.client.call(api.CLAIM, request)


def _claim_row(claim: Claim) -> Result:
    row = claim.model_dump(include={"path", "member", "session_id", "reason"})
    return row | {"until": utc_time(claim.expires_at)}


def _overlap_row(overlap: Overlap) -> Result:
    editors = [each.model_dump() | {"since": utc_time(each.since)} for each in overlap.editors]
    return {"path": overlap.path, "editors": editors}


def _section(name: str, rows: Sequence[Result], admission: Admission, *, beyond: int = 0) -> Result:
    """The rows that may be shown, and a count of the rest and of those `beyond` them."""
    shown = [row for row in rows if admission.admit(row, author=row.get("member"))]
    omitted = len(rows) - len(shown) + beyond
    return {name: shown, f"{name}_omitted": omitted} if omitted else {name: shown}


def _claimed_result(claimed: Claimed, admission: Admission) -> Result:
    conflicts = [
        each.model_dump(exclude_none=True) | {"since": utc_time(each.since)}
        for each in claimed.conflicts
    ]
    result = _section("conflicts", conflicts, admission, beyond=claimed.conflicts_left_out)
    result |= _section("claims", [_claim_row(each) for each in claimed.claims], admission)
    has_conflicts = claimed.conflicts or claimed.conflicts_left_out
    return admission.close(result, [_ABOUT_CONFLICTS] if has_conflicts else [])


def _list_result(page: Claims, overlaps: Overlaps, admission: Admission, *, repo: str) -> Result:
    result = _section("claims", [_claim_row(each) for each in page.claims], admission)
    if page.next:
        result |= {"left": page.left, "next": page.next}
    here = [each for each in overlaps.overlaps if fold(each.repo) == fold(repo)]
    rows = [_overlap_row(each) for each in here[:_OVERLAPS_SHOWN]]
    result |= _section("overlaps", rows, admission, beyond=len(here) - len(rows))
    notes = []
    if overlaps.left_out:
        notes.append(f"The team has {overlaps.left_out} older overlaps, some perhaps here.")
    return admission.close(result, notes)
