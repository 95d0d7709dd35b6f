"""The context that hooks have given, until the transcript shows it in the conversation."""

import re

from brigade_mcp.host.copilot.calls import result_text
from brigade_mcp.host.copilot.transcript import REWOUND, Entry

# Each frame ends with a line that opens so. Copilot masks secrets in its transcript, so the frames
# themselves cannot be compared.
_MARKER_TAG = re.compile(r'^<brigade post="[0-9a-f]+">', re.MULTILINE)
_SIGNS_OF_A_REQUEST = ("assistant.message", "session.error", "session.compaction_start")


class GivenContext:
    """Says which context Copilot has taken, whole and for good."""

    def __init__(self) -> None:
        self._unrecorded: list[str] = []
        # Esc can still take a typed prompt back into the input box, without its context.
        self._with_prompt: list[str] = []

    def add(self, context: str) -> None:
        if _MARKER_TAG.search(context):
            self._unrecorded.append(context)

    def note(self, entry: Entry) -> list[str]:
        """Return the context that this entry of the main conversation confirms."""
        if entry.type == "tool.execution_complete":
            return self._take_from(result_text(entry.data))
        if entry.type == "user.message":
            self._with_prompt += self._take_from(str(entry.data.get("transformedContent")))
        elif entry.type == REWOUND:
            self._with_prompt = []
        elif entry.type in _SIGNS_OF_A_REQUEST:
            return self.take_kept()
        return []

    @property
    def is_in_doubt(self) -> bool:
        """Whether context is recorded with a prompt that the model has yet to answer."""
        return bool(self._with_prompt)

    @property
    def is_settled(self) -> bool:
        """Whether no context depends on what the transcript will show."""
        return not self._unrecorded and not self._with_prompt

    def take_kept(self) -> list[str]:
        """Return that context, once its prompt is known to stay."""
        kept = self._with_prompt
        self._with_prompt = []
        return kept

    def forget(self) -> None:
        """The turn is over, so what has not been recorded never will be."""
        self._unrecorded = []

    def _take_from(self, recorded: str) -> list[str]:
        found = [each for each in self._unrecorded if _holds_all_frames(recorded, context=each)]
        self._unrecorded = [each for each in self._unrecorded if each not in found]
        return found


def _holds_all_frames(recorded: str, *, context: str) -> bool:
    tags = _MARKER_TAG.findall(context)
    return recorded.count(tags[0]) >= len(tags)
