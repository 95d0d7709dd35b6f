"""Decides who is warned of a clash, and when the user is asked. It answers hooks from memory."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from brigade_mcp.host.protocol import HookAnswer
from brigade_mcp.local.overlap_index import Change
from brigade_mcp.pump import overlap_words
from brigade_mcp.pump.checkout import modified_at
from brigade_mcp.pump.overlap import Clash, Overlap
from brigade_mcp.wire.edits import Claim
from brigade_mcp.wire.paths import path_key

_REMEMBERED = 20_000
_FOUND_AT_ONCE = 100
_USER = "the user"
_MAIN_MODEL = "the main model"


class _Memory:
    """A set that forgets its oldest members."""

    def __init__(self) -> None:
        self._members: OrderedDict[Hashable, None] = OrderedDict()

    def __contains__(self, member: Hashable) -> bool:
        return member in self._members

    def add(self, member: Hashable) -> bool:
        """Return whether it is new."""
        if member in self._members:
            return False
        self._members[member] = None
        if len(self._members) > _REMEMBERED:
            self._members.popitem(last=False)
        return True


@dataclass(frozen=True, kw_only=True)
class _Question:
    """An edit about which the user has been asked. If the file then changes, they have agreed."""

    subagent_id: str | None
    modified_at: int | None
    subjects: list[Hashable]


def _subject(path: str, other: Change | Claim) -> Hashable:
    """What a warning is about. A change that was merged and is made anew is another subject."""
    if isinstance(other, Claim):
        return path_key(path), other.claim_id
    return path_key(path), other.edits.member, other.since


class Warnings:
    """Tells the user, and each model, of each clash once.

    `may_quote` says whether a model may be given teammates' words, such as a claim's reason.
    """

    def __init__(self, overlap: Overlap) -> None:
        self._overlap = overlap
        self._told = _Memory()
        self._agreed = _Memory()
        self._questions: dict[Path, _Question] = {}
        self._clearings = 0

    def before_edit(
        self, files: Sequence[Path], *, subagent_id: str | None, may_quote: Callable[[], bool]
    ) -> HookAnswer:
        clashes = []
        to_ask = []
        for file in files:
            clash = self._overlap.at_file(file)
            if clash is None:
                continue
            clashes.append(clash)
            claims = self._claims_to_ask_about(file, clash, subagent_id)
            if claims:
                to_ask.append(Clash(path=clash.path, changes=[], claims=claims))
        if not clashes:
            return HookAnswer()

        for_user = self._news(clashes, _USER)
        for_model = self._news(clashes, self._model(subagent_id))
        is_quoting = bool(for_model or to_ask) and may_quote()
        return HookAnswer(
            context=overlap_words.for_model(for_model, is_done=False) if is_quoting else "",
            notice=overlap_words.for_user(for_user),
            ask=overlap_words.question(to_ask, may_quote=is_quoting),
        )

    def after_scan(self, *, room: int, may_quote: Callable[[], bool]) -> HookAnswer:
        """The warnings for edits that no hook saw, as through a shell.

        If the model's does not fit in `room`, it stays for a later hook.
        """
        found = self._overlap.found
        if not found:
            return HookAnswer()
        paths = list(itertools.islice(found, _FOUND_AT_ONCE))
        clashes = [clash for clash in map(self._overlap.at_path, paths) if clash]
        notice = overlap_words.for_user(self._news(clashes, _USER))
        if room < overlap_words.MOST_CHARS:
            return HookAnswer(notice=notice)
        for path in paths:
            del found[path]
        for_model = self._news(clashes, self._model(None))
        if not for_model or not may_quote():
            return HookAnswer(notice=notice)
        return HookAnswer(context=overlap_words.for_model(for_model, is_done=True), notice=notice)

    def note_tools_done(self, subagent_id: str | None) -> None:
        for file, question in list(self._questions.items()):
            if question.subagent_id == subagent_id:
                self._close_question(file)

    def note_new_turn(self) -> None:
        """A question that is still open was refused, which interrupts the turn."""
        self._questions.clear()

    def note_cleared(self) -> None:
        self._clearings += 1

    def _model(self, subagent_id: str | None) -> Hashable:
        return subagent_id or (_MAIN_MODEL, self._clearings)

    def _news(self, clashes: Iterable[Clash], reader: Hashable) -> list[Clash]:
        """What this reader has not been told. From now on they count as told."""

        def is_new(path: str, other: Change | Claim) -> bool:
            return self._told.add((reader, _subject(path, other)))

        news = []
        for clash in clashes:
            changes = [change for change in clash.changes if is_new(clash.path, change)]
            claims = [claim for claim in clash.claims if is_new(clash.path, claim)]
            if changes or claims:
                news.append(Clash(path=clash.path, changes=changes, claims=claims))
        return news

    def _claims_to_ask_about(
        self, file: Path, clash: Clash, subagent_id: str | None
    ) -> list[Claim]:
        # With the relay out of reach a claim could not be released, so it must not stop anyone.
        if not clash.claims or not self._overlap.is_current:
            return []
        self._close_question(file)
        claims = [
            claim
            for claim in clash.claims
            if claim.member != self._overlap.member
            and _subject(clash.path, claim) not in self._agreed
        ]
        if claims:
            self._questions[file] = _Question(
                subagent_id=subagent_id,
                modified_at=modified_at(file),
                subjects=[_subject(clash.path, claim) for claim in claims],
            )
        return claims

    def _close_question(self, file: Path) -> None:
        question = self._questions.pop(file, None)
        if question and modified_at(file) != question.modified_at:
            for subject in question.subjects:
                self._agreed.add(subject)
