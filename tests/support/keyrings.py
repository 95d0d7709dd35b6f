"""Keyring backends that a test selects with PYTHON_KEYRING_BACKEND."""

import os
import threading
from pathlib import Path

from keyring.backend import KeyringBackend


class InFolder(KeyringBackend):
    """Keeps each password in a file in the home folder, where a test can look at it."""

    priority = 1

    def _file(self, service, name):
        return Path(os.environ["HOME"]) / f"keyring-{service}-{name}"

    def get_password(self, service, name):
        file = self._file(service, name)
        return file.read_text() if file.exists() else None

    def set_password(self, service, name, password):
        self._file(service, name).write_text(password)

    def delete_password(self, service, name):
        self._file(service, name).unlink()


class Hanging(InFolder):
    """Never answers, as a keyring does that waits for an unlock prompt."""

    def _file(self, service, name):
        threading.Event().wait()
