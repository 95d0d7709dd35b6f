"""A team of 64 who write to each other in a ring, by each form of address in turn."""

import json
from concurrent.futures import ThreadPoolExecutor

from benchmarks.common import body, query
from benchmarks.throughput import SENDERS, Sender

# In each, {0} is the number of the next member in the ring, and {1} of the one after.
ADDRESSES = {
    "name": "work{0}",
    "member": "@member{0}",
    "member_repo": "@member{0}/repo{0}",
    "repo": "repo:repo{0}",
    "alias": "member{0}@example.com",
    "group": "@member{0},@member{1}",
}
# A reply answers a message that an earlier form has sent, so the order matters.
FORMS = ["id", *ADDRESSES, "reply", "reply_all"]
TO_TWO = ("group", "reply_all")

# No lease may run out during a benchmark, as its sessions send no heartbeats.
LONG_LEASE = {"lease_seconds": 3600}


class Ring:
    """Members with a token, an alias and a session each, every one in a repository of its own."""

    def __init__(self, admin, database, *, size=SENDERS, has_aliases=True):
        def join(number):
            name = f"member{number}"
            api = admin.add(name)
            if has_aliases:
                api("POST", "/v1/aliases", member=name, alias=f"{name}@example.com")
            return api.session(f"work{number}", repo=f"repo{number}", delivery="socket")

        with ThreadPoolExecutor(8) as pool:
            self.sessions = list(pool.map(join, range(size)))
        self.database = database

    def senders(self, form):
        if form.startswith("reply"):
            return self._replies(to_all=form == "reply_all")
        size = len(self.sessions)
        senders = []
        for number, session in enumerate(self.sessions):
            following = [(number + 1) % size, (number + 2) % size]
            if form == "id":
                to = self.sessions[following[0]].id
            else:
                to = ADDRESSES[form].format(*following)
            senders.append(_sender(session, to=to))
        return senders

    def _replies(self, *, to_all):
        """One answer to each of the latest messages that nobody has answered."""
        parents = query(
            self.database,
            "SELECT m.id, min(d.inbox) FROM messages m JOIN deliveries d ON d.seq = m.seq "
            "WHERE m.reply_to IS NULL GROUP BY m.seq, m.id "
            f"HAVING count(*) = {2 if to_all else 1} AND max(d.status) <> 'answered' "
            "AND min(d.status) <> 'answered' ORDER BY m.seq DESC LIMIT 20000",
        )
        sessions = {session.id: session for session in self.sessions}
        return [
            _sender(sessions[inbox], reply_to=message_id, reply_all=to_all)
            for message_id, inbox in parents
        ]


def _sender(session, **fields):
    message = {"idempotency_key": "@N@", "from_session_id": session.id, "body": body("@N@")}
    return Sender("/v1/messages", session.api.token, json.dumps(message | fields))


def newest_seq(database):
    return query(database, "SELECT coalesce(max(seq), 0) FROM messages")[0][0]


def copies_since(database, seq, status):
    """How many copies of later messages have this status, and are in a session's inbox."""
    sql = f"SELECT count(*) FROM deliveries WHERE seq > {seq} AND status = '{status}'"
    return query(database, f"{sql} AND substr(inbox, 1, 4) = 'ses_'")[0][0]


def copies_of(form):
    return 2 if form in TO_TWO else 1
