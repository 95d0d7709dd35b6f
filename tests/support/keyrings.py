"""Keyring backends that a test selects with PYTHON_KEYRING_BACKEND."""

import os
import threading
from pathlib import Path

from keyring.backend import KeyringBackend


class InFolder(KeyringBackend):
    priority = 1

    def _file(self, service, name):
        return Path(os.environ["HOME"]) / f"keyring-{service}-{name}"

    def get_password(self, service, name):
        return self._file(service, name).read_text() if self._file(service, name).exists() else None

    def set_password(self, service, name, password):
        self._file(service, name).write_text(password)

    def delete_password(self, service, name):
        self._file(service, name).unlink()


class Hanging(InFolder):
    def _file(self, service, name):
        threading.Event().wait()
