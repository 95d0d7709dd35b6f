"""The asking side of the file protocol, written without any of Brigade's code."""

import json
import os
import time
import uuid
from pathlib import Path

from tests.support.processes import wait_for


class Program:
    """A local program that wants completions."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.requests = self.folder / "requests"
        self.responses = self.folder / "responses"
        for path in (self.folder, self.requests, self.responses):
            path.mkdir(0o755, exist_ok=True)

    def write(self, data, *, age=0, name=None):
        """Publish any bytes as a request that is `age` seconds old, and return its id."""
        name = name or str(uuid.uuid4())
        draft = self.requests / f"{name}.tmp"
        draft.write_bytes(data)
        if age:
            written_at = time.time() - age
            os.utime(draft, (written_at, written_at))
        draft.rename(self.requests / f"{name}.json")
        return name

    def ask(self, prompt="Hello", *, age=0, **fields):
        name = str(uuid.uuid4())
        request = {"id": name, "system": "", "messages": [{"role": "user", "content": prompt}]}
        request |= {"temperature": 0.7, "max_tokens": 4096, "model": "sonnet", **fields}
        return self.write(json.dumps(request, ensure_ascii=False).encode(), age=age, name=name)

    def collect(self, name, seconds=60):
        """Wait for the response, and delete both files."""
        path = self.responses / f"{name}.json"
        wait_for(path.exists, seconds)
        response = json.loads(path.read_bytes())
        path.unlink()
        (self.requests / path.name).unlink()
        return response

    def answered(self):
        return sorted(path.stem for path in self.responses.iterdir())
