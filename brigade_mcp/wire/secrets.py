"""Recognises obvious secrets by their format. Entropy is not judged, so hashes, UUIDs and code pass."""

import re

from brigade_mcp.wire.errors import InvalidInput

_FORMATS = {
    "a private key": r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s|\\[nr]|[\w-]+: [^\n]*+)*+[A-Za-z0-9+/]{16}",
    "a Brigade token": r"brg_[0-9a-f]{64}",
    "a Brigade invite": r"brigade1_[a-z2-7]{40,}",
    "an AWS access key": r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "an Anthropic API key": r"\bsk-ant-[\w-]{24,}",
    "an OpenAI API key": r"\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{40,})",
    "a Slack token": r"\bxox[abeprs]-\d[A-Za-z0-9-]{18,}",
    "a Stripe key": r"\b[sr]k_live_[A-Za-z0-9]{20,}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "an npm token": r"\bnpm_[A-Za-z0-9]{36}\b",
    "a PyPI token": r"\bpypi-AgE[\w-]{50,}",
    "a Hugging Face token": r"\bhf_[A-Za-z0-9]{34}\b",
    "a JSON web token": r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",
}
_KINDS = list(_FORMATS)
_SECRET = re.compile("|".join(f"({pattern})" for pattern in _FORMATS.values()))
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s]*@|(?<=password=)[^\s&]+")


def refuse_secrets(**fields: str | None) -> None:
    for name, text in fields.items():
        if text and (match := _SECRET.search(text)) and match.lastindex:
            kind = _KINDS[match.lastindex - 1]
            raise InvalidInput(
                f"The {name} holds what looks like {kind}, so nothing was sent. Take it out first."
            )


def redact(text: str) -> str:
    return _URL_PASSWORD.sub("", _SECRET.sub("[secret]", text))
