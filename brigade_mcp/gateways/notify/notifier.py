"""The notify gateway's loop: it asks what waits for each member, and tells them once."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import anyio
from anyio import to_thread

from brigade_mcp import InvalidInput, NotFound, RateLimited, Team, Unavailable, Waiting
from brigade_mcp.gateways.notify.config import Config
from brigade_mcp.gateways.notify.destination import Destination
from brigade_mcp.gateways.notify.notice import TRIAL, write_notice
from brigade_mcp.gateways.notify.told import OLDEST_MAIL_SECONDS, Told

log = logging.getLogger(__name__)

_SHORTEST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 30
_LONGEST_RETRY_SECONDS = 900


class _Notifier:
    """Each destination has a loop of its own, so one that hangs or fails delays no other."""

    def __init__(self, team: Team, config: Config, told: Told) -> None:
        self._team = team
        self._config = config
        self._told = told
        self._pause = min(
            max(config.wait_seconds / 4, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS
        )
        self._asking = anyio.Lock()
        self._problems: dict[str, str] = {}

    async def check_members(self) -> None:
        seen = set()
        for member in self._config.destinations:
            try:
                waiting = await self._team.waiting_for(member)
            except NotFound as error:
                raise InvalidInput(f"Correct the names under [members]. {error.message}") from None
            if waiting.member in seen:
                raise InvalidInput(f"[members] names {waiting.member} twice. Use one list.")
            seen.add(waiting.member)

    async def serve(self, member: str, destination: Destination) -> None:
        pause = self._pause
        while True:
            waiting = await self._ask(member)
            if waiting is None or await self._tell_if_due(waiting, destination):
                pause = self._pause
            else:
                pause = min(2 * pause, _LONGEST_RETRY_SECONDS)
                log.warning("Could not tell %s. Trying again in %g s.", destination.label, pause)
            await anyio.sleep(pause)

    async def _ask(self, member: str) -> Waiting | None:
        """None while the relay is down, or after the member has left. Each is logged once."""
        try:
            async with self._asking:
                waiting = await self._team.waiting_for(member, away_for=self._config.wait_seconds)
        except (Unavailable, RateLimited, NotFound) as error:
            if self._problems.get(member) != error.code:
                log.warning("Cannot learn what waits for %s. %s", member, error.message)
            self._problems[member] = error.code
            return None
        self._problems.pop(member, None)
        return waiting

    async def _tell_if_due(self, waiting: Waiting, destination: Destination) -> bool:
        """Once one message has waited long enough, tell of them all. False if sending failed."""
        told = self._told.message_ids(waiting.member, destination.key)
        news = [
            mail
            for mail in waiting.mail
            if mail.message_id not in told and mail.waited_seconds < OLDEST_MAIL_SECONDS
        ]
        if not any(mail.waited_seconds >= self._config.wait_seconds for mail in news):
            return True
        notice = write_notice(
            news, left_out=waiting.left_out, web_url=self._config.web_url or waiting.web_url
        )
        # A stop must not come between the sending and its record.
        with anyio.CancelScope(shield=True):
            is_sent = await to_thread.run_sync(destination.send, notice)
            if is_sent:
                message_ids = [mail.message_id for mail in news]
                self._told.record(waiting.member, destination.key, message_ids)
                log.info("Told %s of %d message(s).", destination.label, len(news))
        return is_sent


async def run(team: Team, config: Config, state_file: Path) -> None:
    """Check the configuration against the team, and then serve until cancelled."""
    with closing(Told(state_file)) as told:
        notifier = _Notifier(team, config, told)
        await notifier.check_members()
        log.info("Ready. Watching for mail to %d member(s).", len(config.destinations))
        async with anyio.create_task_group() as tasks:
            for member, destinations in config.destinations.items():
                for destination in destinations:
                    tasks.start_soon(notifier.serve, member, destination)


def send_trial(config: Config, member: str) -> Iterator[str]:
    """Send a trial notice to each of a member's destinations, and yield a line for each success."""
    if member not in config.destinations:
        raise InvalidInput(
            f"--test takes a name under [members]: {', '.join(config.destinations)}."
        )
    failed = []
    for destination in config.destinations[member]:
        if destination.send(TRIAL):
            yield f"Sent to {destination.label}."
        else:
            failed.append(destination.label)
    if failed:
        raise Unavailable(f"Could not tell {', '.join(failed)}. Check the address and the login.")
