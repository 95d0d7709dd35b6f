"""The faults of a run. They come one at a time, while mail flows."""

import signal
import time

from tests.support.processes import wait_for


class Breaker:
    """`on_guest` is called with each new guest. `postgres` is a server that may be crashed."""

    def __init__(self, cast, record, *, chance, on_guest, pace, postgres=None):
        self._cast = cast
        self._record = record
        self._chance = chance
        self._on_guest = on_guest
        self._pace = pace
        self._postgres = postgres
        self.faults = {
            "kill a relay": self._kill_relay,
            "kill a server": self._kill_server,
            "freeze a relay": lambda: self._freeze(chance.choice(cast.relays).process),
            "freeze a server": lambda: self._freeze(chance.choice(cast.sessions).host.mcp.process),
            "cut connections": self._cut_connections,
            "swallow replies": self._swallow_replies,
            "stall streams": self._stall_streams,
            "revoke a token": self._revoke_token,
            "remove a member": self._remove_member,
        }
        if postgres:
            self.faults["crash the database"] = self._crash_database

    def run(self, names, stop):
        """Go through the faults again and again, each time in a new order."""
        while True:
            for name in self._chance.sample(names, len(names)):
                if stop.wait(self._chance.uniform(0, 2 * self._pace.between_faults)):
                    return
                self.faults[name]()
                self._record.counts[name] += 1

    def _pause(self):
        time.sleep(self._chance.uniform(0, 0.5))

    def _kill_relay(self):
        relay = self._chance.choice(self._cast.relays)
        relay.kill()
        self._pause()
        relay.start()

    def _crash_database(self):
        self._postgres.stop()
        self._pause()
        self._postgres.start()

    def _kill(self, session):
        self._record.killed.add(session.host.mcp.serial)
        session.host.mcp.kill()

    def _kill_server(self):
        session = self._chance.choice(self._cast.sessions)
        self._kill(session)
        self._pause()
        session.host.start()

    def _freeze(self, process):
        process.send_signal(signal.SIGSTOP)
        try:
            time.sleep(self._chance.uniform(0, 2 * self._pace.freeze))
        finally:
            process.send_signal(signal.SIGCONT)

    def _cut_connections(self):
        for proxy in (self._cast.link, self._cast.slow_link):
            for link in list(proxy.links):
                link.cut()

    def _swallow_replies(self):
        self._cast.link.swallow(b"POST ", times=self._chance.randint(1, 20))
        self._cast.slow_link.swallow(b"POST ", times=2)

    def _stall_streams(self):
        for link in [*self._cast.link.streams(), *self._cast.slow_link.streams()][::3]:
            link.stalled = True

    def _shut_out(self, session, end_access):
        """End a session's access. Its server runs on for a while, and must get nowhere."""
        server = session.host.mcp.serial
        self._cast.servers_being_revoked.add(server)
        end_access(session)
        self._record.revoked[server] = next(self._record.numbers)
        before = session.sends_ended
        wait_for(lambda: session.sends_ended > before + 3 or not session.is_sending, 300)
        self._kill(session)

    def _revoke_token(self):
        """The member then resumes the session with a new token, and must have missed nothing."""
        session = self._cast.by_name["desk4"]
        self._shut_out(session, self._cast.revoke_token)
        session.host.env["BRIGADE_TOKEN"] = self._cast.new_token(session.member)
        session.host.start()

    def _remove_member(self):
        guest = self._cast.sessions[-1]
        self._record.removed.add(guest.name)
        self._shut_out(guest, self._cast.remove)
        guest.has_left.set()
        self._on_guest(self._cast.replace_guest())
