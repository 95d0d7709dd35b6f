"""The part of the public client that needs no session. `Team` inherits it."""

import os
from collections.abc import Sequence

from brigade_mcp.client import pages
from brigade_mcp.client.arguments import (
    Duration,
    Moment,
    checking_arguments,
    unix_time,
    whole_seconds,
)
from brigade_mcp.client.files import Progress, SavedFile, download, upload_all
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.aliases import Alias
from brigade_mcp.wire.away import Waiting, WaitingQuery
from brigade_mcp.wire.channels import Channel, Channels, Subscription
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, HistoryQuery
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.pins import PinRef, Pins
from brigade_mcp.wire.search import Matches, SearchQuery
from brigade_mcp.wire.sessions import RosterQuery, Session

FilePath = str | os.PathLike[str]


class TeamCalls:
    """The calls that a member makes as themselves: to look things up, and to change settings."""

    def __init__(self, client: RelayClient, *, attended: bool) -> None:
        self._client = client
        self._attended = attended
        self._me: Me | None = None

    async def whoami(self) -> Me:
        """Ask the relay whose token this is."""
        self._me = None
        return await self._whoami()

    async def sessions(self, *, include_offline: bool = False) -> list[Session]:
        """The roster: online sessions first, then the most recently active."""
        roster = await self._client.call(api.ROSTER, RosterQuery(include_offline=include_offline))
        return roster.sessions

    async def count_held(self) -> int:
        """How many messages `brigade inbound hold` keeps back for the member to review."""
        return await pages.count_held(self._client)

    async def history(
        self,
        message_id: str | None = None,
        *,
        member: str | None = None,
        channel: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        before: str | None = None,
        limit: int = 20,
    ) -> History:
        """The member's latest messages, oldest first, and what became of each.

        Args:
            message_id: Only this message's thread.
            member: Only the traffic with this member.
            channel: This channel's posts, in place of the member's own traffic.
            since: Only messages sent then or later, such as "7d" or "2026-12-01".
            until: Only messages sent before then.
            before: For the next page: the id of the oldest message of this one.
            limit: The most messages to give.
        """
        with checking_arguments():
            query = HistoryQuery(
                message_id=message_id,
                member=member,
                channel=channel,
                since=unix_time(since, name="since"),
                until=unix_time(until, name="until"),
                before=before,
                limit=limit,
                unread_bodies=self._attended,
            )
        if channel:
            await self._require(features.CHANNELS)
        if before or since is not None or until is not None:
            await self._require(features.SEARCH)
        return await pages.read_history(self._client, query)

    async def search(
        self,
        query: str,
        *,
        member: str | None = None,
        channel: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        cursor: str | None = None,
        limit: int = 20,
    ) -> Matches:
        """One page of excerpts, newest first, from all that the member may read.

        `query` holds words that must all appear, and "phrases in quotes". To get the next page,
        pass this one's `next` as `cursor`. The other arguments are those of `history`.
        """
        with checking_arguments():
            request = SearchQuery(
                query=query,
                member=member,
                channel=channel,
                since=unix_time(since, name="since"),
                until=unix_time(until, name="until"),
                cursor=cursor,
                limit=limit,
                unread_bodies=self._attended,
                for_model=not self._attended,
            )
        await self._require(features.SEARCH)
        return await self._client.call(api.SEARCH, request)

    async def upload(
        self, files: Sequence[FilePath | FileInfo], *, progress: Progress | None = None
    ) -> list[FileInfo]:
        """Store files, for `send` to attach. A `FileInfo` is stored already, and passes through.

        All files are checked before any is uploaded.
        """
        if isinstance(files, str | os.PathLike):
            raise InvalidInput("Give the files as a list, even if there is only one.")
        paths = [each for each in files if not isinstance(each, FileInfo)]
        uploaded = iter(await upload_all(self._client, paths, progress=progress) if paths else [])
        return [each if isinstance(each, FileInfo) else next(uploaded) for each in files]

    async def get_file(
        self,
        file_id: str,
        path: FilePath | None = None,
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> SavedFile:
        """Save a message's file, and check its hash.

        `path` is a file or an existing folder. The default is a private folder of Brigade's.
        """
        with checking_arguments():
            return await download(
                self._client, file_id, path, overwrite=overwrite, progress=progress
            )

    async def channels(self) -> Channels:
        """All of the team's channels, by name."""
        await self._require(features.CHANNELS)
        return await pages.read_channels(self._client)

    async def join_channel(self, name: str) -> Channel:
        """Subscribe the member to a channel, and make the channel if it is new."""
        return await self._subscribe(name, subscribed=True)

    async def leave_channel(self, name: str) -> Channel:
        """Stop getting a channel's posts. They can still be read in its history."""
        return await self._subscribe(name, subscribed=False)

    async def pins(self) -> Pins:
        """The team's pins that are in force, oldest first."""
        await self._require(features.PINS)
        return await self._client.call(api.PINS, Empty())

    async def unpin(self, message_id: str) -> None:
        """Lift a pin, as its author or an admin. The sessions that had it are told."""
        with checking_arguments():
            request = PinRef(message_id=normal_id(message_id))
        await self._require(features.PINS)
        await self._client.call(api.UNPIN, request)

    async def aliases(self) -> dict[str, list[str]]:
        """Each member's aliases, under the member's name."""
        await self._require(features.ALIASES)
        found = await pages.read_members(self._client, attended=self._attended)
        return {each.member: each.aliases for each in found.members}

    async def add_alias(self, alias: str, *, member: str | None = None) -> None:
        """Make an alias, such as a git email, an address of oneself or, as an admin, of anyone."""
        await self._set_alias(alias, member=member, remove=False)

    async def remove_alias(self, alias: str, *, member: str | None = None) -> None:
        """Take an alias away, which frees it for another member."""
        await self._set_alias(alias, member=member, remove=True)

    async def waiting_for(self, member: str, *, away_for: Duration = "10m") -> Waiting:
        """Who waits for a person who is away, and where. It needs a notify gateway's token.

        A person is away if none of their online sessions has been active for `away_for`.
        """
        with checking_arguments():
            seconds = whole_seconds(away_for, name="away_for") or 0
            query = WaitingQuery(member=member, away_seconds=seconds)
        await self._require(features.GATEWAYS)
        return await self._client.call(api.WAITING, query)

    async def _subscribe(self, name: str, *, subscribed: bool) -> Channel:
        with checking_arguments():
            request = Subscription(channel=name, subscribed=subscribed)
        await self._require(features.CHANNELS)
        return await self._client.call(api.SUBSCRIBE, request)

    async def _set_alias(self, alias: str, *, member: str | None, remove: bool) -> None:
        await self._require(features.ALIASES)
        if member is None:
            member = (await self._whoami()).member
        with checking_arguments():
            request = Alias(member=member, alias=alias, remove=remove)
        await self._client.call(api.ALIAS, request)

    async def _whoami(self) -> Me:
        if self._me is None:
            self._me = await self._client.call(api.ME, Empty())
        return self._me

    async def _require(self, feature: str) -> None:
        if self._me and feature not in self._me.features:
            # The relay may have been upgraded since it was last asked.
            self._me = None
        features.require(feature, (await self._whoami()).features)
