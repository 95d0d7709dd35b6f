"""What most coding agents have in common as programs. Every command imports this."""

from pathlib import Path


class PlainProgram:
    """The optional part of `AgentProgram`. An agent overrides what it has more to say about."""

    def project_folder(self) -> Path | None:
        return None

    def drop_project_variables(self) -> None:
        pass

    def plugin_versions(self) -> list[str]:
        return []

    def why_mail_is_kept_out(self, folder: Path) -> str | None:
        return None
