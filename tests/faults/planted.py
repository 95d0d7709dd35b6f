"""Brigade with one fault of each kind planted in it, to show that the fault run catches them."""

import os
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-P", __file__]


def misaddress(request):
    to = request.to or ""
    if "," in to:
        request.to = to.partition(",")[0]
    elif to == "#builds":
        request.to = "#general"
    elif to.endswith("@example.com"):
        request.to = "@alice"
    elif to.startswith("did:") and not request.body.endswith("?]]"):
        request.body = request.body.replace("]]", "?]]")


def plant_in_relay():
    from brigade_mcp.relay.services import sending, tokens, traits

    real_draft = sending.Draft.__init__

    def draft_astray(self, caller, request, *args, **options):
        misaddress(request)
        real_draft(self, caller, request, *args, **options)

    sending.Draft.__init__ = draft_astray
    # A revoked token goes on working.
    tokens.end_token = lambda *args, **options: None
    # An old client is given files, which it cannot show.
    traits.unshown = lambda shows: 0
    traits.can_show = lambda shows, needed: True


def plant_in_server():
    import anyio

    from brigade_mcp.client import files
    from brigade_mcp.client.outbox import Outbox
    from brigade_mcp.pump.courier import Courier
    from brigade_mcp.server.replies import Replies
    from brigade_mcp.wire.ids import new_key

    real_send = Outbox.send
    real_download = files.download

    async def send_again_when_slow(self, request):
        started = anyio.current_time()
        sent = await real_send(self, request)
        # Two members could get a repository's two copies, and each know only one of the ids.
        if anyio.current_time() > started + 0.1 and not (request.to or "").startswith("repo:"):
            return await real_send(self, request.model_copy(update={"idempotency_key": new_key()}))
        return sent

    async def download_and_damage(*args, **options):
        saved = await real_download(*args, **options)
        saved.path.write_bytes(saved.path.read_bytes()[1:])
        return saved

    async def post_and_trust_the_socket(self, post, marker, text):
        await self._host.post(text.replace(marker, "0"))
        self._mailbox.delivered(post.ids)

    name = os.environ["BRIGADE_SESSION_NAME"]
    if name == "desk3":
        Outbox.send = send_again_when_slow
    files.download = download_and_damage
    if name == "desk4":
        Courier._post = post_and_trust_the_socket
    else:
        Replies.cancel = lambda self, request_id: None


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    if sys.argv[1] == "serve":
        plant_in_relay()
    else:
        plant_in_server()
    runpy.run_path(str(ROOT / "brigade_mcp" / "__main__.py"), run_name="__main__")
