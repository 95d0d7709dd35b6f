"""Invites, addresses and the secret guard."""

import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.ids import digest, new_token
from brigade_mcp.wire.secrets import redact, refuse_secrets
from tests.support.checks import refused

INVITE = Invite(RelayAddress("https://relay.example.com:8787/team", "ab" * 32), "cd" * 20)
TEXT = INVITE.encode()
PASTED_EXTRAS = [*" \n\t\"'`\u201c\u200b\ufeff", "\r\n> "]


@given(st.lists(st.tuples(st.integers(0, len(TEXT)), st.sampled_from(PASTED_EXTRAS))))
def test_an_invite_survives_whatever_pasting_adds(insertions):
    pasted = TEXT
    for position, extra in insertions:
        pasted = pasted[:position] + extra + pasted[position:]
    assert Invite.parse(f"Run brigade join {pasted}. Good until 2030!") == INVITE
    assert Invite.parse(pasted.upper()) == INVITE


@given(st.integers(0, len(TEXT) - 2))
def test_a_damaged_invite_is_refused_without_being_quoted(position):
    cut_short = TEXT[:position]
    one_letter_less = TEXT[:position] + TEXT[position + 1 :].replace("_", "x", 1)
    for damaged in (cut_short, one_letter_less):
        if damaged.replace("_", "") != TEXT.replace("_", ""):
            with refused("invalid_input") as caught:
                Invite.parse(damaged)
            assert TEXT[20:40] not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "relay",
        "ftp://a",
        "http://u:p@a",
        "http://a?x",
        "http://a:x",
        "http://a#zz",
        "http://a\nb",
    ],
)
def test_an_unusable_address_is_refused(text):
    with refused("invalid_input"):
        RelayAddress.parse(text)


# These are put together here, so that no scanner takes this file for a leak.
SECRETS = [
    ("private key", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + "b3BlbnNzaC1rZXk" * 4),
    (
        "private key",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n" + "MIIEow" * 8,
    ),
    ("private key", '{"key": "-----BEGIN ' + "PRIVATE KEY-----\\n" + "MIIEvQ" * 8),
    ("Brigade token", new_token()),
    ("Brigade invite", TEXT),
    ("AWS", "AKIA" + "Q7" * 8),
    ("GitHub", "ghp_" + "a1B" * 12),
    ("Anthropic", "sk-ant-" + "api03-" + "xY_z" * 20),
    ("Slack", "xoxb-" + "1234567890-" * 2 + "abcDEF"),
    ("GitHub", "github_pat_" + "a1B" * 14),
    ("GitLab", "glpat-" + "a1B" * 7),
    ("AWS", "ASIA" + "Q7" * 8),
    ("OpenAI", "sk-" + "proj-" + "a1B" * 14),
    ("OpenAI", "sk-" + "a1B" * 14),
    ("Stripe", "rk_live_" + "a1B" * 7),
    ("Google", "AIza" + "a1B-_" * 7),
    ("npm", "npm_" + "a1B" * 12),
    ("PyPI", "pypi-AgE" + "a1B" * 17),
    ("Hugging Face", "hf_" + "aB" * 17),
    ("JSON web token", ".".join(["eyJ" + "a1B" * 4, "eyJ" + "a1B" * 4, "a1B" * 7])),
]


@pytest.mark.parametrize(("kind", "secret"), SECRETS, ids=[kind for kind, _ in SECRETS])
def test_a_secret_is_named_by_its_kind_and_never_by_its_value(kind, secret):
    with refused("invalid_input", kind) as caught:
        refuse_secrets(body=f"use this: {secret} please")
    assert secret[-12:] not in str(caught.value)
    assert secret not in redact(secret)


def test_code_hashes_and_ids_are_no_secrets():
    ordinary = [
        digest("x"),
        digest("x")[:40],
        str(uuid.UUID(int=7)),
        "token = os.environ['GITHUB_TOKEN']",
        "sk-learn",
        "task-" + "a" * 50,
        "sha512-" + "Zm9v" * 22,
        "-----BEGIN CERTIFICATE-----\n" + "MIIB" * 20,
    ]
    for text in ordinary:
        assert redact(text) == text
