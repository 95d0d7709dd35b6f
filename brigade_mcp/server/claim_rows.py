"""How claims, conflicts and overlaps appear in a tool's result."""

from collections.abc import Sequence

from brigade_mcp.pump import sizing
from brigade_mcp.pump.details import utc_time
from brigade_mcp.server.admission import HIDDEN, Admission
from brigade_mcp.server.tool import Result
from brigade_mcp.wire.edits import Claim, Claimed, Claims, Conflict, Overlap, Overlaps

# The model has just named these paths, so it needs only enough to see how they were read.
_OWN_PATHS_SHOWN = 20

_ABOUT_CONFLICTS = (
    "The claim is made, but others work on some of these paths. Tell your user before you edit "
    "them. TeamSendMessage reaches each session_id."
)
_ABOUT_MISSING = "The `missing` paths do not exist yet. A path starts from the repository's root."
_CUT_SHORT = "There was too much to compare, so there may be more conflicts."


def claimed_result(claimed: Claimed, admission: Admission, *, missing: Sequence[str]) -> Result:
    notes = []
    conflicts = [_conflict_row(each) for each in claimed.conflicts]
    result = _section("conflicts", conflicts, admission, beyond=claimed.conflicts_left_out)
    if conflicts or claimed.conflicts_left_out:
        notes.append(_ABOUT_CONFLICTS)
    if claimed.search_cut_short:
        notes.append(_CUT_SHORT)
    if any(each.hidden for each in claimed.conflicts):
        notes.append(HIDDEN)

    absent = set(missing)
    # A mistyped path is the one that the model must see.
    own = sorted(claimed.claims, key=lambda claim: claim.path not in absent)
    rows = [
        _claim_row(claim) | ({"missing": True} if claim.path in absent else {})
        for claim in own[:_OWN_PATHS_SHOWN]
    ]
    result |= _section("claims", rows, admission, beyond=len(own) - len(rows))
    if absent:
        notes.append(_ABOUT_MISSING)
    return admission.close(result, notes)


def list_result(page: Claims, overlaps: Overlaps | None, admission: Admission) -> Result:
    """The claims get at most half of the room, and those that do not fit go to the next page."""
    rows = [_claim_row(each) for each in page.claims]
    rows = rows[: max(1, sizing.count_fitting(rows, admission.room // 2))]
    result = _section("claims", rows, admission)
    left = page.left + len(page.claims) - len(rows)
    if left:
        result |= {"left": left, "next": page.claims[len(rows) - 1].claim_id}
    if overlaps:
        rows = [_overlap_row(each) for each in overlaps.overlaps]
        result |= _section("overlaps", rows, admission, beyond=overlaps.left_out)
    if page.hidden:
        result["hidden"] = page.hidden
    return admission.close(result, [HIDDEN] if page.hidden else [])


def _section(name: str, rows: Sequence[Result], admission: Admission, *, beyond: int = 0) -> Result:
    """The rows that may be shown, and a count of the rest and of those `beyond` them."""
    shown = [row for row in rows if admission.admit(row, author=row.get("member"))]
    omitted = len(rows) - len(shown) + beyond
    return {name: shown, f"{name}_omitted": omitted} if omitted else {name: shown}


def _claim_row(claim: Claim) -> Result:
    row = claim.model_dump(include={"path", "member", "session_id", "reason"})
    return row | {"until": utc_time(claim.expires_at)}


def _conflict_row(conflict: Conflict) -> Result:
    return conflict.model_dump(exclude_defaults=True) | {"since": utc_time(conflict.since)}


def _overlap_row(overlap: Overlap) -> Result:
    editors = [each.model_dump() | {"since": utc_time(each.since)} for each in overlap.editors]
    return overlap.model_dump(exclude={"repo"}, exclude_defaults=True) | {"editors": editors}
