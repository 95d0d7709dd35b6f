"""The topics by which rules wake streams. New mail's topic is simply the id of its inbox."""

SESSION_MAIL = "ses_"
ACCESS = "access:"
STATUS = "status:"
HEADCOUNT = "status:online:"
ROSTER = "roster:"
_EDITS = "status:edits:"

# The topics that are the same for a whole team, and that leave each member's mail as it was.
TEAM_WIDE = (ROSTER, _EDITS, HEADCOUNT)


def roster(team_id: str) -> str:
    """A session of the team has come, gone or changed."""
    return ROSTER + team_id


def traffic(member_id: str) -> str:
    """The member's history has changed."""
    return f"traffic:{member_id}"


def access(member_id: str) -> str:
    """The member's role or one of their tokens has changed."""
    return ACCESS + member_id


def overview(member_id: str) -> str:
    """The member's held mail, or the mail for them in person, has changed."""
    return STATUS + member_id


def questions(session_id: str) -> str:
    """One of the session's open questions may now have an obstacle, or none."""
    return STATUS + session_id


def session_status(session_id: str) -> str:
    """Something in the overview has changed that this session needs to know at once."""
    return STATUS + session_id


def edits(team_id: str) -> str:
    """The team's shared edits or claims have changed."""
    return _EDITS + team_id


def headcount(team_id: str) -> str:
    """The number of people online in the team has changed."""
    return HEADCOUNT + team_id
