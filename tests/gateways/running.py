"""A gateway as its operator runs it."""

import subprocess
from pathlib import Path

from tests.gateways.slack_server import APP_TOKEN, BOT_TOKEN
from tests.support.processes import BRIGADE, stop, wait_for


class Gateway:
    """`brigade gateway KIND`, with a home and a token of its own. `config` is its file's text."""

    def __init__(self, team, kind, config, **env):
        token = team.alice.api("POST", "/v1/tokens", name=kind, gateway=kind)["token"]
        variables = {"BRIGADE_URL": team.relay.url, "BRIGADE_TOKEN": token} | env
        self.operator = team.stranger(f"{kind}-operator", **variables)
        folder = Path(self.operator.env["HOME"])
        self.config = folder / "gateway.toml"
        self.config.write_text(config)
        self.arguments = ["gateway", kind, "--config", str(self.config)]
        self.process = None
        self._log = folder / "gateway.log"
        self._log.touch()
        team.stack.callback(self.close)

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        starts = self.log.count("Ready.")
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*BRIGADE, *self.arguments],
                env=self.operator.env,
                cwd=self._log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.wait_for(lambda: self.log.count("Ready.") > starts)
        return self

    def wait_for(self, condition):
        def check():
            assert self.process.poll() is None, self.log
            return condition()

        try:
            return wait_for(check, 60)
        except AssertionError:
            print(self.log)
            raise

    def fails(self, *more, **options):
        """The error with which it refuses to start."""
        return self.operator.fails(*self.arguments, *more, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        if self.process:
            stop(self.process)


def slack_gateway(team, slack, settings):
    """A Slack gateway that is pointed at the stand-in, and has yet to be started."""
    config = f'api_url = "{slack.url}"\n{settings}'
    return Gateway(team, "slack", config, SLACK_BOT_TOKEN=BOT_TOKEN, SLACK_APP_TOKEN=APP_TOKEN)
