"""Servers on loopback that take notices. Each `url` is its address for Apprise."""

import email
import email.policy
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from aiosmtpd.controller import Controller

from tests.support import ntfy_program
from tests.support.processes import clean_env, free_port, missing, stop, wait_for
from tests.support.team import http


class Ntfy:
    """The real ntfy server. It has no upstream, so it talks to nothing else."""

    def __init__(self, folder):
        if not ntfy_program.PROGRAM.exists():
            missing("no copy of ntfy: `scripts/test --all` fetches one with micromamba")
        self._address = f"127.0.0.1:{free_port()}"
        self.url = f"ntfy://{self._address}/secret-topic?mode=private&cto=60&rto=60"
        env = clean_env(folder)
        config = folder / "server.yml"
        config.write_text(f'listen-http: "{self._address}"\nvisitor-request-limit-burst: 100000\n')
        command = [ntfy_program.PROGRAM, "serve", "--config", config]
        self._process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL)

    def _answers(self):
        try:
            return http().get(f"http://{self._address}/v1/health").is_success
        except httpx.TransportError:
            return False

    def ready(self):
        wait_for(self._answers, 60, every=0.05)
        return self

    @property
    def notices(self):
        response = http().get(f"http://{self._address}/secret-topic/json?poll=1")
        found = map(json.loads, response.raise_for_status().text.splitlines())
        return [f"{each['title']}\n{each['message']}" for each in found]

    def close(self):
        stop(self._process)


class Smtp:
    """A real SMTP server, aiosmtpd."""

    def __init__(self):
        port = free_port()
        self.notices = []
        self.recipients = []
        self.url = (
            f"mailto://127.0.0.1:{port}?smtp=127.0.0.1&mode=insecure"
            "&from=brigade@example.test&to=bob@example.test"
        )
        self._server = Controller(
            self, hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=60
        )
        self._server.start()

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = message.get_body(preferencelist=("plain",)).get_content()
        self.recipients += envelope.rcpt_tos
        self.notices.append(f"{message['subject']}\n{text}")
        return "250 OK"

    def close(self):
        self._server.stop()


class _WebhookHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status = self.server.status
        if status == 200:
            self.server.notices.append(f"{notice['title']}\n{notice['message']}")
        self.server.may_answer.wait(60)
        self.send_response(status)
        self.end_headers()


class Webhook(ThreadingHTTPServer):
    """Takes JSON. It answers with `status`, once `may_answer` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", free_port()), _WebhookHandler)
        self.url = f"json://bob:hunter2@127.0.0.1:{self.server_port}/secret-path?cto=60&rto=60"
        self.notices = []
        self.status = 200
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()
