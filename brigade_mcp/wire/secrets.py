"""Recognises obvious secrets by their format.

Entropy is not judged, so hashes, UUIDs and code pass.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brigade_mcp.wire.errors import InvalidInput


class _Format(NamedTuple):
    kind: str
    # Every match holds this text. Looking for it is far quicker than running the pattern.
    marker: str
    pattern: str


_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
    r"(?:\s|\\[nr]|[\w-]+: [^\n]*+)*+"  # Line breaks and headers come before the key itself.
    r"[A-Za-z0-9+/]{16}"
)
_FORMATS = (
    _Format("a private key", "PRIVATE KEY", _PRIVATE_KEY),
    _Format("a Brigade token", "brg_", r"brg_[0-9a-f]{64}"),
    _Format("a Brigade invite", "brigade1_", r"brigade1_[a-z2-7]{40,}"),
    _Format("an AWS access key", "IA", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Format("a GitHub token", "gh", r"\bgh[pousr]_[A-Za-z0-9]{36,}"),
    _Format("a GitHub token", "github_pat_", r"\bgithub_pat_\w{40,}"),
    _Format("a GitLab token", "glpat-", r"\bglpat-[\w-]{20,}"),
    _Format("an Anthropic API key", "sk-ant-", r"\bsk-ant-[\w-]{24,}"),
    _Format("an OpenAI API key", "sk-", r"\bsk-(?:proj|svcacct|admin)-[\w-]{40,}"),
    _Format("an OpenAI API key", "sk-", r"\bsk-[A-Za-z0-9]{40,}"),
    _Format("a Slack token", "xox", r"\bxox[abeprs]-\d[A-Za-z0-9-]{18,}"),
    _Format("a Stripe key", "k_live_", r"\b[sr]k_live_[A-Za-z0-9]{20,}"),
    _Format("a Google API key", "AIza", r"\bAIza[\w-]{35}"),
    _Format("an npm token", "npm_", r"\bnpm_[A-Za-z0-9]{36}\b"),
    _Format("a PyPI token", "pypi-AgE", r"\bpypi-AgE[\w-]{50,}"),
    _Format("a Hugging Face token", "hf_", r"\bhf_[A-Za-z0-9]{34}\b"),
    _Format("a JSON web token", ".eyJ", r"(?<![\w-])eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s]*@|(?<=password=)[^\s&]+")


def _possible_formats(text: str) -> Iterator[_Format]:
    return (each for each in _FORMATS if each.marker in text)


def refuse_secrets(**fields: str | None) -> None:
    """Raise an error that names the field and the kind of secret, but never its value."""
    for name, text in fields.items():
        if not text:
            continue
        for secret in _possible_formats(text):
            if re.search(secret.pattern, text):
                raise InvalidInput(
                    f"The {name} holds what looks like {secret.kind}, so nothing was sent. "
                    "Take it out first."
                )


def redact(text: str) -> str:
    """The text without its secrets, and without the passwords of its URLs."""
    for secret in _possible_formats(text):
        text = re.sub(secret.pattern, "[secret]", text)
    return _URL_PASSWORD.sub("", text)
