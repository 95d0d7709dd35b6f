"""One place where a member is told, and the only use of Apprise."""

import hashlib

import apprise

from brigade_mcp.gateways.notify.notice import Notice


class UnusableUrl(Exception):
    """Apprise does not know the scheme, or the URL lacks a part."""


class Destination:
    """An Apprise URL. It is a secret, so logs have `label` and the state file has `key`."""

    def __init__(self, member: str, number: int, url: str) -> None:
        # Without the empty image addresses, each notice would point to a logo on Apprise's site.
        asset = apprise.AppriseAsset(
            app_id="Brigade", app_desc="Brigade", image_url_mask="", image_url_logo=""
        )
        self._apprise = apprise.Apprise(asset=asset)
        try:
            is_added = self._apprise.add(url)
        except Exception:
            # Each of Apprise's many services parses its own URLs, and its error may quote this one.
            is_added = False
        if not is_added or len(self._apprise) != 1:
            raise UnusableUrl
        self.label = f"destination {number} of {member} ({self._apprise[0].service_name})"
        self.key = hashlib.sha256(url.encode()).hexdigest()

    def send(self, notice: Notice) -> bool:
        """Whether the service took the notice. This blocks until it answers or times out."""
        return bool(
            self._apprise.notify(
                title=notice.title, body=notice.body, body_format=apprise.NotifyFormat.TEXT
            )
        )
