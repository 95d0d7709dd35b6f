"""Who reads their mail in a browser alone."""

from brigade_mcp.relay.store.base import Tx


def has_only_browsers(tx: Tx, member_id: str) -> bool:
    """Whether the member can have no session, so that all their mail is for them to read."""
    are_browsers = tx.numbers(
        "SELECT CASE WHEN b.token_id IS NULL THEN 0 ELSE 1 END "
        "FROM tokens t LEFT JOIN browsers b ON b.token_id = t.id "
        "WHERE t.member_id = ? AND t.revoked_at IS NULL "
        "AND (t.expires_at IS NULL OR t.expires_at > ?)",
        member_id,
        tx.now,
    )
    return bool(are_browsers) and all(are_browsers)
