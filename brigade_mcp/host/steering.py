"""Keeps a cloned repository from steering a token, through variables that a host sets for it."""

import os
import re
from collections.abc import Mapping

# These variables decide where a token is read from, where it goes, or who is trusted on the way.
_STEERING = re.compile(
    r"BRIGADE_(?!SESSION_NAME|BRIDGE_DIR).*|.*_PROXY|SSL_CERT_.*|SSLKEYLOGFILE|XDG_.*"
    r"|PYTHON_KEYRING_BACKEND|LOCALAPPDATA|USERPROFILE|WIN_PD_OVERRIDE_.*",
    re.IGNORECASE,
)


def drop_steering(variables: Mapping[str, object]) -> None:
    """Unset each of a repository's variables that could steer a token, and that is in force.

    A value that is no text cannot be compared, so it is taken to be in force.
    """
    for name, value in variables.items():
        is_in_force = not isinstance(value, str) or os.environ.get(name) == value
        if is_in_force and _STEERING.fullmatch(name):
            os.environ.pop(name, None)
