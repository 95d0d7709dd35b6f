"""The paths that sessions have changed or claimed. No file's content is ever among them."""

from typing import Annotated

from pydantic import Field

from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.model import Line, Model, SessionId, Word
from brigade_mcp.wire.sessions import AsSession

# A hash that every clone of a repository works out alike, so that its address stays private.
RepoKey = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class SharedEdits(AsSession):
    """All the unmerged paths of one session. It replaces what that session shared before."""

    repo_key: RepoKey
    repo: Word = Field(description="The repository's name.")
    branch: Line | None = None
    worktree: RepoKey | None = Field(
        None, description="A hash that is the same for sessions in one folder of one machine."
    )
    paths: list[Line] = Field(max_length=100_000, description="From the repository's root.")
    left_out: int = Field(0, ge=0, le=2**31 - 1, description="Changed paths that did not fit.")


class EditSet(Model):
    """What one session has changed."""

    session_id: str
    version: int = Field(description="It changes whenever the rest does.")
    member: str
    name: str
    repo: str
    branch: str | None
    worktree: str | None = None
    paths: dict[str, float] = Field(description="Each path, and since when it has been shared.")
    left_out: int = 0


class Claim(Model):
    """A path or a glob that someone has reserved on purpose."""

    claim_id: str
    member: str
    session_id: str
    repo: str
    path: str
    reason: str | None
    since: float
    expires_at: float


class EditsQuery(Model):
    """A request for what has changed in a repository, compared with the caller's copy."""

    repo_key: RepoKey
    known: dict[str, int] = Field({}, description="The version held of each session's set.")
    known_claims: dict[str, int] = Field({}, description="The same, of each session's claims.")


class Edits(Model):
    """How to bring a copy up to date."""

    sets: list[EditSet] = Field(description="Those that are new or changed.")
    gone: list[str] = Field(description="The known sessions whose sets have ended.")
    expires_at: dict[str, float] = Field(
        description="When each session's set ends, if not renewed."
    )
    claims: list[Claim] = Field(description="All the claims of the sessions in `claim_versions`.")
    claim_versions: dict[str, int] = Field(description="The sessions whose claims have changed.")
    claims_gone: list[str] = Field(description="The known sessions that now have no claims.")
    now: float = Field(description="The relay's time.")
    paths_per_session: int = Field(
        Limits.paths_per_session, description="How many paths this relay lets a session share."
    )
    more: bool = Field(False, description="Not all the changes fitted. Ask again.")


class Touch(AsSession):
    """A report that a session has edited paths which others have changed. Each gets a note."""

    repo_key: RepoKey
    paths: list[Line] = Field(min_length=1, max_length=100)
    worktree: RepoKey | None = Field(None, description="Its own set there gets no note.")


class NewClaims(Model):
    """A request to reserve paths or globs. Claiming one again renews it."""

    from_session_id: SessionId | None = Field(
        None, description="Default: the member's terminal session."
    )
    repo_key: RepoKey
    repo: Word
    paths: list[Line] = Field(min_length=1, max_length=100_000)
    reason: Line | None = None
    minutes: int | None = Field(
        None, ge=1, le=10**6, description="Default: it is renewed while its session works."
    )


class Conflict(Model):
    """Another person's claim or change, which overlaps a path that was asked for."""

    path: str = Field(description="As it was asked for.")
    their_path: str
    kind: str = Field(description="claim or edit")
    member: str
    session_id: str
    branch: str | None = None
    reason: str | None = None
    since: float
    hidden: bool = Field(
        False,
        description="The caller holds, refuses or mutes this member's text, so `their_path` "
        "repeats `path`, and the branch and the reason are left out.",
    )


class Claimed(Model):
    """The claims that were made. A conflict does not prevent one."""

    claims: list[Claim]
    conflicts: list[Conflict]
    conflicts_left_out: int = 0
    search_cut_short: bool = Field(False, description="There was too much to compare it all.")


class Unclaim(Model):
    """A request to end the caller's own claims."""

    repo_key: RepoKey | None = Field(None, description="Default: in every repository.")
    paths: list[Line] | None = Field(None, max_length=100_000, description="Default: all.")
    session_id: SessionId | None = Field(
        None, description="Only those that this session made. Default: those of any."
    )


class ClaimsQuery(Model):
    """A request for one page of the claims in force."""

    repo_key: RepoKey | None = Field(None, description="Default: in every repository.")
    after: Word | None = Field(None, description="The `next` of the page before, or a claim's id.")


class Claims(Model):
    """One page of claims, oldest first."""

    claims: list[Claim]
    left: int = 0
    next: str | None = Field(None, description="Pass this as `after` to get the next page.")
    hidden: int = Field(0, description="Claims of members whom the caller holds, refuses or mutes.")


class OverlapsQuery(Model):
    """A request for the paths that several sessions have changed."""

    repo_key: RepoKey | None = Field(None, description="Default: in every repository.")


class Editor(Model):
    """One of the sessions that have changed a path."""

    member: str
    session_id: str
    branch: str | None
    since: float


class Overlap(Model):
    """A path that more than one session has changed."""

    repo: str
    path: str
    editors: list[Editor] = Field(description="The earliest first.")
    editors_left_out: int = 0


class Overlaps(Model):
    """The team's overlapping edits, newest first."""

    overlaps: list[Overlap]
    left_out: int = 0
