"""Ids and secrets. All are lower case, so that letter case never matters when one is typed."""

import hashlib
import secrets

DID = "did:brigade:"


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


def new_token() -> str:
    return f"brg_{secrets.token_hex(32)}"


def new_key() -> str:
    return secrets.token_hex(16)


def digest(*parts: str) -> str:
    """SHA-256. Secrets are long and random, so a fast hash is as safe as a slow one."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()


def message_id(session_id: str, idempotency_key: str) -> str:
    """A retry names the same message, and a sender knows the id before the relay has answered."""
    return f"msg_{digest(session_id, idempotency_key)[:20]}"


def task_id(root_message_id: str) -> str:
    return f"task_{digest(root_message_id)[:16]}"


def terminal_id(member_id: str) -> str:
    """The session through which a member's command line sends and receives."""
    return f"cli_{member_id.partition('_')[2]}"


def normal_id(text: str) -> str:
    return text.strip().lower().removeprefix(DID)
