"""Sessions that share edits and make claims, by the relay's rules and without HTTP."""

from brigade_mcp.local.overlap_index import OverlapIndex
from brigade_mcp.relay.services import edit_life, edit_views
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import digest
from tests.channels.people import Session

SHOP = "a" * 32
OTHER_SHOP = "b" * 32
TABLES = ("edit_sets", "edit_paths", "edit_notes", "claims", "edit_stamps")


class Desk(Session):
    """A session in a worktree of its own, with a copy of the repository's edits and claims."""

    def __init__(self, member, repo_key=SHOP, worktree=None, **fields):
        super().__init__(member, **{"repo": "shop"} | fields)
        self.repo_key = repo_key
        self.worktree = worktree or digest(self.id)[:32]
        self.index = OverlapIndex(repo_key)

    def share(self, *paths, **more):
        fields = {
            "repo_key": self.repo_key,
            "repo": "shop",
            "branch": self.fields.get("branch"),
            "worktree": self.worktree,
            "paths": paths,
        }
        self.member.call(api.SHARE_EDITS, **self.address | fields | more)

    def touch(self, *paths):
        place = {"repo_key": self.repo_key, "worktree": self.worktree}
        self.member.call(api.TOUCH, paths=paths, **self.address, **place)

    def claim(self, *paths, **more):
        fields = {"from_session_id": self.id, "repo_key": self.repo_key, "repo": "shop"}
        return self.member.call(api.CLAIM, paths=paths, **fields | more)

    def release(self, *paths, **more):
        fields = {"repo_key": self.repo_key, "paths": paths or None}
        return self.member.call(api.UNCLAIM, **fields | more).count

    def refresh(self, later=0):
        """Bring the copy up to date as it will be in `later` seconds. Returns the replies."""
        replies = []
        while not replies or replies[-1].more:
            request = (self.member.caller, self.index.query())
            replies.append(self.member.team.write(edit_views.differences, *request, later=later))
            self.index.apply(replies[-1])
        return replies

    def editors(self, path, later=0):
        self.refresh(later)
        return [change.edits.member for change in self.index.changes(path)]

    def claimers(self, path, later=0):
        self.refresh(later)
        return [claim.member for claim in self.index.claims(path)]

    def stamp(self):
        return self.member.team.overview(self.member.caller).edits_stamp


def sweep(office, later):
    """Do what a node's chore would do this many seconds from now."""
    team = office.team
    for team_id in team.write(edit_life.teams_with_expired, team.limits, later=later):
        team.write(edit_life.expire, team.limits, team_id, later=later)


def stored(office):
    """The tables of edits and claims that have any row."""
    return [table for table in TABLES if office.count(table)]
