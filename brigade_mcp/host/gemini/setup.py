"""Connects Gemini CLI to Brigade."""

from brigade_mcp.host.connector import Change, Finding, Program


class GeminiConnector:
    name = "gemini"
    title = "Gemini CLI"

    def is_present(self) -> bool:
        return False

    def started_this_process(self) -> bool:
        return False

    def changes(self, program: Program) -> list[Change]:
        return []

    def refresh(self, program: Program) -> None:
        pass

    def reversals(self, program: Program) -> list[Change]:
        return []

    def findings(self, program: Program) -> list[Finding]:
        return []
